"""The answers of several workspaces as one set, if they were put to the same test."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from osnbench.benchmark.answers import Answers
from osnbench.benchmark.scoring.cohorts import ENTRY
from osnbench.core.console import warn
from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.metrics import METRICS

_ANSWER = [*ENTRY, "dataset", "channel", "video_id"]


def results_folder(path: Path) -> Path:
    for folder in (path / "results", path):
        if (folder / "metrics.parquet").is_file():
            return folder
    raise OsnbenchError(f"{path} holds no results; `osnbench run` or `osnbench score` makes them")


def merge_answers(folders: Sequence[Path]) -> Answers:
    """Two different models of one name get their folder's name as a suffix."""
    provenances = [METRICS.provenance(folder / "metrics.parquet") for folder in folders]
    _refuse_disagreement(folders, provenances)
    if len({one["encoder"] for one in provenances if "encoder" in one}) > 1:
        warn("these results come from different encoder builds, so their transcodes may differ")
    merged: dict[str, Any] = {"models": {}, "sources": {}}
    tables: dict[str, list[pd.DataFrame]] = {"predictions": [], "tracks": [], "pixels": []}
    for label, folder, provenance in zip(_labels(folders), folders, provenances, strict=True):
        names = {}
        for name, model in provenance["models"].items():
            namesakes = [other["models"][name] for other in provenances if name in other["models"]]
            # Of an object in memory nothing is known that could show it to be the same.
            is_known = model.get("weights") or model.get("scores_sha256")
            alike = len(namesakes) == 1 or (is_known and all(one == model for one in namesakes))
            names[name] = name if alike else f"{name}@{label}"
            merged["models"][names[name]] = model
        for part in ("datasets", "channels", "imitates"):
            merged[part] = merged.get(part, {}) | provenance.get(part, {})
        shared = ("version", "protocol", "faces", "demo", "split")
        merged |= {part: provenance[part] for part in shared if provenance.get(part)}
        own = {part: provenance[part] for part in ("packages", "encoder") if part in provenance}
        merged["sources"][label] = provenance.get("sources", {}) | own
        answers = Answers.read(folder)
        for name, parts in tables.items():
            rows = getattr(answers, name)
            parts.append(rows.assign(model=rows["model"].map(names), source=label))
    return Answers(**{name: _once(parts) for name, parts in tables.items()}, provenance=merged)


def _refuse_disagreement(folders: Sequence[Path], provenances: Sequence[dict[str, Any]]) -> None:
    first: dict[str, tuple[Path, Any]] = {}
    for folder, provenance in zip(folders, provenances, strict=True):
        for term, value in _terms(provenance).items():
            other, expected = first.setdefault(term, (folder, value))
            if value != expected:
                raise OsnbenchError(
                    f"These results cannot share a board: they differ in {term}, which is "
                    f"{expected} in {other} and {value} in {folder}"
                )


def _terms(provenance: dict[str, Any]) -> dict[str, Any]:
    """What decides the test. Scores from a file leave all but the videos open."""
    terms = {
        "the sampling protocol": provenance.get("protocol"),
        "the version of the predict stage": provenance.get("version"),
        **{f"faces.{name}": value for name, value in provenance.get("faces", {}).items()},
        **{f"the profile of {name}": key for name, key in provenance.get("channels", {}).items()},
        **{
            f"the hash of the test videos of {name}": dataset["test_videos"]
            for name, dataset in provenance.get("datasets", {}).items()
        },
    }
    return {term: value for term, value in terms.items() if value is not None}


def _labels(folders: Sequence[Path]) -> list[str]:
    paths = [folder.resolve() for folder in folders]
    names = [path.parent.name if path.name == "results" else path.name for path in paths]
    return [name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)]


def _once(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Where the same model answered in two places, the first counts."""
    rows = pd.concat(parts, ignore_index=True)
    first = rows.groupby(_ANSWER, dropna=False)["source"].transform("first")
    return rows[rows["source"] == first].drop(columns="source")
