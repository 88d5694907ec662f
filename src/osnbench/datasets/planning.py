"""Which videos are looked at, in which channels and under which protocols."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from osnbench.core.errors import OK
from osnbench.core.schemas.manifest import ORIGINAL
from osnbench.core.tables import records
from osnbench.transforms.channels import Channel
from osnbench.transforms.channels.stored import Request

Row = dict[str, Any]


@dataclass(frozen=True)
class PlannedVideo:
    row: Row  # of the manifest
    channels: tuple[Channel, ...]  # simulated; the file itself is always looked at too
    protocols: tuple[str, ...]
    source: Row | None = None  # the real video from which a mask is derived
    untransmitted: Row | None = None  # for a real copy, the video whose moments it shares


def plan(
    manifest: pd.DataFrame,
    channels: Sequence[Channel],
    protocols: Sequence[str],
    train_channels: Sequence[Channel] = (),
    train_protocols: Sequence[str] | None = None,
) -> list[PlannedVideo]:
    """Test videos get `channels` and `protocols`; train and val videos get the other two."""
    rows = {(row["dataset"], row["video_id"]): row for row in records(manifest)}
    for_test = tuple(channels), tuple(dict.fromkeys(protocols))
    for_training = tuple(train_channels), tuple(dict.fromkeys(train_protocols or protocols))

    def usable(row: Row, column: str) -> Row | None:
        other = rows.get((row["dataset"], row[column]))
        return other if other and other["status"] == OK else None

    planned = []
    for row in rows.values():
        if row["split"] is not None:
            simulated, sampled = for_test if row["split"] == "test" else for_training
            planned.append(
                PlannedVideo(
                    row,
                    simulated if row["channel"] == ORIGINAL else (),
                    sampled,
                    usable(row, "source_id") if row["mask_kind"] == "derived" else None,
                    usable(row, "copy_of"),
                )
            )
    return planned


def transcode_requests(planned: Sequence[PlannedVideo]) -> list[Request]:
    return [
        (Path(video.row["path"]), video.row["sha256"], video.channels)
        for video in planned
        if video.channels and video.row["status"] == OK
    ]
