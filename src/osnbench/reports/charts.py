"""The report's charts, described once for the page's SVG and for PDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from osnbench.benchmark.scoring.cohorts import is_sweep
from osnbench.benchmark.scoring.definitions import UNDECIDED
from osnbench.core.metrics import roc_curve
from osnbench.core.tables import Row
from osnbench.reports.views import View
from osnbench.transforms.channels import CONTROL, Sweep, sweep_of

Point = tuple[float, float]

# Okabe and Ito's colours. Dashes and markers repeat what they say, for readers without them.
_COLOURS = ["#1b2430", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
_DASHES = [(), (5, 2), (1, 1.6), (5, 1.6, 1, 1.6), (2.5, 2.5), (9, 2)]
_MARKERS = "os^Dv"
_ROC_STEPS = 120


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str  # as matplotlib names it

    @classmethod
    def number(cls, n: int) -> "Style":
        return cls(
            _COLOURS[n % len(_COLOURS)], _DASHES[n % len(_DASHES)], _MARKERS[n % len(_MARKERS)]
        )


@dataclass(frozen=True)
class Axis:
    label: str
    start: float
    end: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, label: str, values: Sequence[float]) -> "Axis":
        low, high = min(values), max(values)
        step = next(s for s in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5) if high - low <= 5 * s)
        first = floor(low / step)
        ticks = [n * step for n in range(first, max(ceil(high / step), first + 1) + 1)]
        return cls(label, ticks[0], ticks[-1], [(tick, f"{tick:g}") for tick in ticks])

    @classmethod
    def of_names(cls, label: str, names: Sequence[str], downwards: bool = False) -> "Axis":
        ends = (len(names) - 0.5, -0.5) if downwards else (-0.5, len(names) - 0.5)
        return cls(label, *ends, list(enumerate(names)))


@dataclass(frozen=True)
class Series:
    name: str
    style: Style
    line: list[Point] = field(default_factory=list)
    dots: list[Point] = field(default_factory=list)
    whiskers: list[tuple[Point, Point]] = field(default_factory=list)


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    guide: tuple[Point, Point]  # no effect, or chance
    aspect: float  # height over width


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    caption: str
    panels: list[Panel]
    legend: dict[str, Series]


def all_charts(view: View) -> list[Chart]:
    return [chart for chart in (drops(view), sweeps(view), rocs(view)) if chart.panels]


def drops(view: View) -> Chart:
    grid = {key: row for key, row in view.grid("auc_drop").items() if row["value"] is not None}
    grid = {key: row for key, row in grid.items() if not is_sweep(key[1])}
    channels = [name for name in view.channels if any((e, name) in grid for e in view.entries)]
    x = Axis.around("AUC lost, from the original", [0, *_extent(list(grid.values()))])
    y = Axis.of_names("", channels, downwards=True)
    panels = []
    for entry in view.entries:
        rows = {at: grid[entry, name] for at, name in y.ticks if (entry, name) in grid}
        dots = [(row["value"], at) for at, row in rows.items()]
        whiskers = [
            ((row["ci_low"], at), (row["ci_high"], at))
            for at, row in rows.items()
            if row["ci_low"] is not None
        ]
        if dots:
            series = [Series(entry, Style(_COLOURS[1], (), "o"), [], dots, whiskers)]
            guide = (0, y.start), (0, y.end)
            panels.append(Panel(entry, x, y, series, guide, 0.17 + 0.075 * len(channels)))
    caption = (
        "AUC on the original minus AUC in each channel, on the same videos, with its paired 95% "
        "interval. A bar that crosses zero is no evidence of a loss. Where no resample "
        "differs, the bar is the most that so few groups could hide."
    )
    return Chart("drops", "What each channel costs", caption, panels, {})


def sweeps(view: View) -> Chart:
    factors: dict[str, dict[str, Sweep]] = {}
    for channel in view.channels:
        if sweep := sweep_of(channel):
            factors.setdefault(sweep.factor, {})[channel] = sweep
    grid = {key: row for key, row in view.grid("auc").items() if row["value"] is not None}
    y = Axis.around("AUC", [0.5, 1, *_extent([r for k, r in grid.items() if is_sweep(k[1])])])
    panels = []
    for factor, steps in factors.items():
        # Each axis runs from gentle to harsh, which for CRF alone is upwards.
        order = sorted(steps, key=lambda name: steps[name].value, reverse=factor != "crf")
        numeric = not isinstance(steps[order[0]].value, str)
        channels = [CONTROL] * (CONTROL in view.channels) + (order if numeric else list(steps))
        x = Axis.of_names(steps[order[0]].label, [c.removeprefix(f"{factor}-") for c in channels])
        series = list(_sweep_series(view.entries, channels, grid, numeric))
        if series:
            panels.append(Panel(factor, x, y, series, ((x.start, 0.5), (x.end, 0.5)), 0.75))
    caption = (
        "One setting changes at a time, from a near-lossless re-encode (control). Bars are 95% "
        "intervals. These simulated channels do not count towards the rank."
    )
    return Chart("sweeps", "Which operation breaks a detector", caption, panels, _legend(panels))


def rocs(view: View) -> Chart:
    x, y = Axis.around("False-positive rate", [0, 1]), Axis.around("Recall", [0, 1])
    styles = {name: Style.number(n) for n, name in enumerate(view.channels)}
    curves = roc_curves(view)
    panels = []
    for entry in view.entries:
        series = [Series(c, styles[c], curves[entry, c]) for c in styles if (entry, c) in curves]
        if series:
            panels.append(Panel(entry, x, y, series, ((0, 0), (1, 1)), 0.95))
    caption = "Video scores in each channel. The diagonal is chance."
    return Chart("roc", "ROC curves", caption, panels, _legend(panels))


def roc_curves(view: View) -> dict[tuple[str, str], list[Point]]:
    """By entry and channel, without the points that are too close together to see."""
    curves = {}
    for (entry, channel), rows in view.predictions.groupby(["entry", "channel"]):
        if rows["is_fake"].nunique() == 2 and not is_sweep(channel):
            x, y = roc_curve(rows["is_fake"], rows["score"].fillna(UNDECIDED))
            crossings = np.flatnonzero(np.diff(np.floor((x + y) * _ROC_STEPS / 2)))
            kept = np.union1d(crossings, crossings + 1)
            curves[entry, channel] = list(zip(x[kept].tolist(), y[kept].tolist(), strict=True))
    return curves


def _sweep_series(
    entries: list[str], channels: list[str], grid: dict[tuple[str, str], Row], joined: bool
) -> Iterator[Series]:
    for number, entry in enumerate(entries):
        # Side by side, so that one model's bar does not hide another's.
        shift = 0.4 * ((number + 0.5) / len(entries) - 0.5)
        rows = {at + shift: grid[entry, c] for at, c in enumerate(channels) if (entry, c) in grid}
        dots = [(at, row["value"]) for at, row in rows.items()]
        whiskers = [
            ((at, row["ci_low"]), (at, row["ci_high"]))
            for at, row in rows.items()
            if row["ci_low"] is not None
        ]
        if dots:
            yield Series(entry, Style.number(number), dots if joined else [], dots, whiskers)


def _extent(rows: list[Row]) -> list[float]:
    return [row[k] for row in rows for k in ("value", "ci_low", "ci_high") if row[k] is not None]


def _legend(panels: list[Panel]) -> dict[str, Series]:
    return {series.name: series for panel in panels for series in panel.series}
