"""What may leave the machine: pictures only where a licence allows, and no local path."""

import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from osnbench.core.errors import OsnbenchError
from osnbench.core.user_tables import read_json
from osnbench.datasets.layouts.forged import MARKER
from osnbench.datasets.settings import DatasetSettings

NOT_REDISTRIBUTABLE = {
    "celeb-df",
    "dfd",
    "dfdc",
    "dfdc-preview",
    "faceforensics",
    "ffiw",
    "manualfake",
}

_ROOT = r"(?:~?/|[A-Za-z]:[/\\]|\\\\|(?:\.\.[/\\])+)"
_STARTS_AT_ROOT = re.compile(_ROOT)
# A folder's name may hold spaces, so this takes too much of a message sooner than too little.
_FOLDERS = re.compile(rf"(?:(?<![^\s'\"(\[=,])|(?<=file:)){_ROOT}(?=\S)[^'\"\n:;]*[/\\]")


def reasons_to_withhold(
    manifest: pd.DataFrame, datasets: Mapping[str, DatasetSettings], base: Path
) -> dict[str, str | None]:
    """For each dataset, why its pictures stay out. None where they may go."""
    by_name = dict(list(manifest.groupby("dataset", sort=False)))
    forbidden = {
        name
        for name, videos in by_name.items()
        if datasets[name].raw
        or (set(videos["layout"]) & NOT_REDISTRIBUTABLE and not _is_demo(datasets[name], base))
    }
    their_files = manifest.loc[manifest["dataset"].isin(forbidden), "sha256"].dropna()

    def reason(name: str) -> str | None:
        if name in forbidden:
            return "its licence forbids redistribution"
        if by_name[name][["sha256", "footage"]].isin(set(their_files)).any(axis=None):
            return "it holds footage of a dataset whose licence forbids redistribution"
        if (datasets[name].licence or "").strip().lower() in ("", "unknown", "none"):
            return "its licence is unknown"
        return None if datasets[name].shareable else "it is not declared shareable"

    return {name: reason(name) for name in by_name}


def refuse_paths_as_ids(manifest: pd.DataFrame) -> None:
    for column in ("video_id", "group"):
        if len(found := manifest[manifest[column].str.match(_ROOT, na=False)]):
            raise OsnbenchError(
                f"In {found['dataset'].iloc[0]} the {column} {found[column].iloc[0]!r} would "
                f"publish a local path; give the dataset's table a {column} column"
            )


def without_paths(value: Any) -> Any:
    """JSON values in which each path from a root of the file system is cut to its last name."""
    if isinstance(value, Mapping):
        return {key: without_paths(part) for key, part in value.items()}
    if isinstance(value, list):
        return [without_paths(part) for part in value]
    if not isinstance(value, str):
        return value
    if _STARTS_AT_ROOT.match(value):
        return PureWindowsPath(value).name
    return _FOLDERS.sub("", value)


def _is_demo(settings: DatasetSettings, base: Path) -> bool:
    """The demo corpus borrows the layouts of datasets that may not be shared."""
    marker = settings.location(base) / MARKER
    return marker.is_file() and read_json(marker).get("demo") is True
