"""What `osnbench forge` wrote: plain folders with a marker that names the videos they came from."""

from pathlib import Path
from typing import Any

from osnbench.core.errors import OsnbenchError
from osnbench.core.user_tables import read_json
from osnbench.datasets.layouts.base import Entry, Layout, Rank
from osnbench.datasets.layouts.folders import read_folders
from osnbench.datasets.layouts.tree import File, Tree

MARKER = "osnbench-forge.json"
MARKER_VERSION = 1

Markers = dict[str, dict[str, Any]]


def _markers(tree: Tree) -> Markers:
    """By the beginning of the relative paths that each one covers."""
    markers = {}
    for file in tree.named(MARKER):
        marker = read_json(Path(file.path))
        if not isinstance(marker, dict) or marker.get("version") != str(MARKER_VERSION):
            raise OsnbenchError(f"{file.path} is damaged, or was written by a newer osnbench")
        markers[file.relative[: -len(MARKER)]] = marker
    return markers


def _marker_of(file: File, markers: Markers) -> dict[str, Any] | None:
    return next((one for start, one in markers.items() if file.relative.startswith(start)), None)


def mark_forged(tree: Tree, entries: list[Entry]) -> None:
    """Our own masks are exact, also in the demo corpus, which borrows other datasets' layouts."""
    markers = _markers(tree)
    for entry in entries:
        if marker := _marker_of(entry.file, markers):
            entry.mask_kind = "exact"
            entry.footage = marker.get("sources", {}).get(entry.file.stem)


def _fits(tree: Tree) -> bool:
    markers = {start: one for start, one in _markers(tree).items() if not one.get("demo")}
    return bool(markers) and all(_marker_of(file, markers) for file in tree.videos)


LAYOUT = Layout(
    "forged", f"the output of `osnbench forge`, with {MARKER}", _fits, read_folders, Rank.MARKED
)
