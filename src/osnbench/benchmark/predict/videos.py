"""The test videos, one for each channel that they went through."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from osnbench.core.files import content_key
from osnbench.core.store import Store
from osnbench.core.tables import records
from osnbench.datasets.planning import PlannedVideo, Row
from osnbench.transforms.channels import transcode_path

Identity = tuple[str, str, str]  # dataset, video_id, channel


@dataclass(frozen=True)
class ChannelVideo:
    row: Row  # of the manifest, with the id and channel that results go under
    path: Path
    file_key: str  # changes with the bytes at `path`
    extractions: dict[str, Row]  # by protocol

    @property
    def identity(self) -> Identity:
        return _identity(self.row)


def channel_videos(
    planned: Sequence[PlannedVideo], store: Store, extractions: pd.DataFrame | None = None
) -> Iterator[ChannelVideo]:
    extracted: dict[Identity, dict[str, Row]] = defaultdict(dict)
    for extraction in [] if extractions is None else records(extractions):
        extracted[_identity(extraction)][extraction["protocol"]] = extraction
    for video in planned:
        if video.row["split"] != "test":
            continue
        sha256 = video.row["sha256"] or ""
        own = video.row | {"video_id": video.row["copy_of"] or video.row["video_id"]}
        yield ChannelVideo(own, Path(own["path"]), sha256, extracted[_identity(own)])
        for channel in video.channels:
            row, path = own | {"channel": channel.name}, transcode_path(store, sha256, channel)
            yield ChannelVideo(row, path, content_key(path.name), extracted[_identity(row)])


def _identity(row: Row) -> Identity:
    return row["dataset"], row["video_id"], row["channel"]
