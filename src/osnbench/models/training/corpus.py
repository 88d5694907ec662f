"""The videos that a model may learn from. Test videos never get past this module. No torch."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from osnbench.core.errors import OK
from osnbench.core.files import content_key
from osnbench.core.schemas.manifest import ORIGINAL
from osnbench.core.store import Store
from osnbench.core.tables import records
from osnbench.datasets.clips import FaceTables
from osnbench.datasets.layouts.forged import MARKER
from osnbench.transforms.channels import Channel, transcode_path


@dataclass(frozen=True)
class Video:
    """One labelled video in one channel."""

    dataset: str
    video_id: str
    channel: str
    split: str
    key: str  # of its faces
    is_fake: bool
    method: str | None
    source_id: str | None
    has_audio: bool


@dataclass(frozen=True)
class Corpus:
    tables: FaceTables
    protocol: str
    videos: tuple[Video, ...]
    files: dict[Video, Path]
    # The real videos whose frames line up, index for index, with those of a fake.
    aligned_sources: dict[Video, Path]
    digests: tuple[str, ...] = ()  # of the raw videos, shortened

    @classmethod
    def select(
        cls,
        tables: FaceTables,
        manifest: pd.DataFrame,
        store: Store,
        channels: Sequence[Channel],
        protocol: str,
    ) -> "Corpus":
        """The manifest's train and val videos with faces, untransmitted and in `channels`."""
        rows = {(row["dataset"], row["video_id"]): row for row in records(manifest)}
        simulated = {channel.name: channel for channel in channels}
        found = tables.extractions
        found = found[(found["protocol"] == protocol) & (found["status"] == OK)]
        files, sources, digests = {}, {}, set()
        for extraction in records(found[found["channel"].isin([ORIGINAL, *simulated])]):
            row = rows.get((extraction["dataset"], extraction["video_id"]))
            if not row or row["split"] not in ("train", "val") or not row["label"]:
                continue
            name = extraction["channel"]
            video = Video(
                *(row["dataset"], row["video_id"], name, row["split"], extraction["key"]),
                *(row["label"] == "fake", row["method"], row["source_id"], bool(row["has_audio"])),
            )
            if name != ORIGINAL:
                files[video] = transcode_path(store, row["sha256"], simulated[name])
                continue
            files[video] = Path(row["path"])
            digests |= short_digests(row)
            source = rows.get((row["dataset"], row["source_id"]))
            usable = source and source["status"] == OK and source["split"] == row["split"]
            if source and usable and extraction["mask_status"] == OK:
                sources[video] = Path(source["path"])
        videos = sorted(files, key=lambda video: (video.dataset, video.video_id, video.channel))
        return cls(tables, protocol, tuple(videos), files, sources, tuple(sorted(digests)))

    @property
    def key(self) -> str:
        return content_key([(*astuple(v), v in self.aligned_sources) for v in self.videos])

    def preparation(self) -> dict[str, Any]:
        """How the faces were made, which a model's threshold holds for."""
        folders = {folder for path in self.files.values() for folder in path.parents}
        markers = [folder / MARKER for folder in folders if (folder / MARKER).is_file()]
        return {
            "protocol": self.protocol,
            "faces": self.tables.settings,
            "motion": {"kind": self.tables.motion["kind"]},
            "seen_videos": list(self.digests),
            "demo": any(json.loads(marker.read_bytes()).get("demo") for marker in markers),
        }

    def summary(self) -> dict[str, Any]:
        """What the model's card says of its data."""

        def count(split: str) -> int:
            return len({(v.dataset, v.video_id) for v in self.videos if v.split == split})

        return {
            "training_datasets": sorted({v.dataset for v in self.videos if v.split == "train"}),
            "validation_datasets": sorted({v.dataset for v in self.videos if v.split == "val"}),
            "training_channels": sorted({video.channel for video in self.videos}),
            "n_train_videos": count("train"),
            "n_val_videos": count("val"),
        }


def short_digests(row: dict[str, Any]) -> set[str]:
    """What identifies a manifest row's video, and the one that it was forged from."""
    return {digest[:16] for digest in (row["sha256"], row.get("footage")) if digest}
