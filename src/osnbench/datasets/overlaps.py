"""The same bytes or the same source clip in two splits, within a dataset or across datasets."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from osnbench.core.console import counted
from osnbench.core.errors import OsnbenchError
from osnbench.datasets.layouts.base import SPLITS
from osnbench.datasets.splits import DERIVED, OFFICIAL

Shared = Literal["bytes", "source clip"]


@dataclass(frozen=True)
class Overlap:
    shared: Shared
    videos: pd.DataFrame  # their manifest rows, from training to test


def _marks(manifest: pd.DataFrame) -> pd.DataFrame:
    """One row for each video and each thing that it shares with a video of another split.

    A forged clip's `footage` is the hash of the file that it was made from, so the two meet.
    """
    rows = manifest[manifest["split"].notna()]
    stage = rows["split"].map({split: stage for stage, split in enumerate(SPLITS)})
    group = rows["dataset"] + "\n" + rows["group"]
    marks = [rows["sha256"], rows["footage"], group]
    table = pd.concat([pd.DataFrame({"mark": mark, "stage": stage}) for mark in marks]).dropna()
    stages = table.groupby("mark")["stage"]
    table = table.assign(first=stages.transform("min"), last=stages.transform("max"))
    return table[table["first"] < table["last"]]


def find_overlaps(manifest: pd.DataFrame) -> list[Overlap]:
    manifest = manifest.reset_index(drop=True)
    marks = _marks(manifest)
    found: dict[tuple[int, ...], Overlap] = {}
    for mark, sharing in marks.sort_values("stage", kind="stable").groupby("mark", sort=False):
        videos = manifest.loc[sharing.index.unique()]
        shared: Shared = "bytes" if (videos["sha256"] == mark).all() else "source clip"
        found.setdefault(tuple(sorted(videos.index)), Overlap(shared, videos))
    return list(found.values())


def leave_out_twins(manifest: pd.DataFrame) -> pd.DataFrame:
    """Take out of one dataset's derived splits the groups that would make them overlap.

    Names cannot show that two groups hold the same file, and the split was our own choice.
    """
    marks = _marks(manifest)
    if ((manifest["split"] == "train") & (manifest["split_origin"] == OFFICIAL)).any():
        # Only validation was derived, from training data. An overlap with test is not ours.
        marks = marks[marks["last"] == SPLITS.index("val")]
    else:
        marks = marks[marks["stage"] < marks["last"]]
    groups = manifest.loc[marks.index.unique(), "group"]
    twins = (manifest["split_origin"] == DERIVED) & manifest["group"].isin(groups)
    manifest = manifest.copy()
    manifest.loc[twins, ["split", "split_origin"]] = None
    manifest.loc[twins, "left_out"] = "its group shares a video with another split"
    return manifest


def refuse_overlaps(manifest: pd.DataFrame) -> None:
    overlaps = find_overlaps(manifest)
    if not overlaps:
        return
    lines = []
    for overlap in overlaps[:5]:
        ends = (overlap.videos.iloc[0], overlap.videos.iloc[-1])
        first, last = (f"{row.dataset}: {row.relative_path} ({row.split})" for row in ends)
        lines.append(f"\n  {first} and {last} have the same {overlap.shared}")
    raise OsnbenchError(
        f"The splits overlap in {counted(len(overlaps), 'place')}, which would inflate the results:"
        f"{''.join(lines)}\nMove these videos or name them under exclude; "
        "`osnbench audit` lists them all"
    )
