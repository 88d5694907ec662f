"""Charts as PDF figures at the text width of a two-column paper."""

import textwrap
import warnings
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from osnbench.core.files import atomic_path
from osnbench.reports.charts import Chart, Panel, Series
from osnbench.reports.notices import printable

_COLUMNS = 3
_PANEL_INCHES = 2.3
_LINE_INCHES = 0.16
_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
}


def write_pdf(chart: Chart, path: Path, footnote: str = "") -> None:
    columns = min(len(chart.panels), _COLUMNS)
    rows = ceil(len(chart.panels) / columns)
    legend_columns = min(2 * columns, 5)
    footnote = textwrap.fill(footnote, 48 * columns)
    height = rows * (_PANEL_INCHES * chart.panels[0].aspect + 0.3)
    height += _LINE_INCHES * (ceil(len(chart.legend) / legend_columns) + len(footnote.splitlines()))
    with mpl.rc_context(_STYLE), warnings.catch_warnings(), atomic_path(path) as partial:
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((columns * _PANEL_INCHES, height), layout="constrained")
        for number, panel in enumerate(chart.panels, 1):
            _draw(figure.add_subplot(rows, columns, number), panel)
        if chart.legend:
            handles = [Line2D([], [], **_look(series)) for series in chart.legend.values()]
            names = [printable(name) for name in chart.legend]
            figure.legend(
                handles, names, loc="outside upper center", ncols=legend_columns, frameon=False
            )
        if footnote:
            figure.supxlabel(footnote, fontsize=6)
        figure.savefig(partial, metadata={"CreationDate": None})


def _draw(axes: Axes, panel: Panel) -> None:
    axes.plot(*zip(*panel.guide, strict=True), color="0.6", linewidth=0.7)
    for series in panel.series:
        for whisker in series.whiskers:
            axes.plot(*zip(*whisker, strict=True), color=series.style.colour, linewidth=0.8)
        axes.plot(*zip(*(series.line or series.dots), strict=True), clip_on=False, **_look(series))
    axes.set_title(textwrap.fill(printable(panel.title), 32), loc="left")
    axes.set(xlabel=panel.x.label, xlim=(panel.x.start, panel.x.end))
    axes.set(ylabel=panel.y.label, ylim=(panel.y.start, panel.y.end))
    for drawn, axis in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        drawn.set_ticks([at for at, _ in axis.ticks], [printable(text) for _, text in axis.ticks])
    axes.grid(color="0.92", linewidth=0.5)


def _look(series: Series) -> dict[str, Any]:
    return {
        "color": series.style.colour,
        "linestyle": (0, series.style.dashes) if series.line else "none",
        "linewidth": 1.1,
        "marker": series.style.marker if series.dots else None,
        "markersize": 3.5,
    }
