"""The leaderboard as one HTML file that needs no network."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from osnbench.benchmark.scoring.scores import Scores
from osnbench.reports import charts, tables
from osnbench.reports.notices import notices
from osnbench.reports.page.drawing import MARKER_PATHS, Plot, shade_style
from osnbench.reports.views import View


def render_page(
    scores: Scores, views: Sequence[View], audit: Any = None, gallery: Sequence[Any] = ()
) -> str:
    return (
        _environment()
        .get_template("page.html")
        .render(
            views=views,
            notices=notices(scores),
            provenance={
                name: list(_facts(part))
                for name, part in scores.provenance.items()
                if isinstance(part, Mapping)
            },
            resamples=scores.provenance["scoring"]["settings"]["resamples"],
            audit=audit,
            gallery=gallery,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        tables=tables, charts=charts, Plot=Plot, shade_style=shade_style, MARKER_PATHS=MARKER_PATHS
    )
    return environment


def _facts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _facts(part, f"{path} / {key}" if path else key)
    elif value is not None:
        yield path, ", ".join(map(str, value)) if isinstance(value, list) else str(value)
