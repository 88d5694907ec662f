"""Reads stored faces back as clips of arrays, and stored frames with their true masks."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.faces import EXTRACTIONS, FACES, FRAMES, MOTION
from osnbench.core.shards import Shard
from osnbench.core.tables import TableFormat, dense
from osnbench.datasets.extraction.motion import motion_key
from osnbench.datasets.masks.frame_mask import FrameMask
from osnbench.transforms.images import decode_image, decode_mask, resize
from osnbench.transforms.mesh import TRIANGLES
from osnbench.transforms.motion import draw_motion, maps_in_crop

_OPEN_SHARDS = 64

# Models that want one video at different sizes then share its decoding.
_decoded = lru_cache(128)(decode_image)

# Those columns of the faces table that a clip is made from, beside the images.
_CLIP_COLUMNS = [
    *("clip", "track", "frame", "time_s", "crop_box", "mask", "is_forged"),
    *("landmarks", "next_landmarks", "next_time_s"),
]


@dataclass(frozen=True)
class FaceClip:
    """One face through one clip: T frames, cropped to S pixels."""

    clip: int
    track: int
    frames: np.ndarray  # (T,)
    times_s: np.ndarray
    images: np.ndarray  # (T, S, S, 3) RGB uint8
    landmarks: np.ndarray  # (T, 68, 2) in crop pixels
    next_landmarks: np.ndarray  # the same in the video's next frame; NaN where lost
    next_times_s: np.ndarray
    masks: np.ndarray | None  # (T, S, S) bool; None unless every frame's is known
    is_forged: bool | None
    crop_box: tuple[float, float, float, float]  # in the frame, which it may stick out of
    face_px: float
    motion: np.ndarray | None  # (T, S, S, 2) in crop pixels; zero where not `has_motion`
    has_motion: np.ndarray  # (T,) bool


@dataclass(frozen=True)
class SampledFrame:
    clip: int
    frame: int
    width: int
    height: int
    truth: FrameMask | None

    def mask(self) -> np.ndarray | None:
        return self.truth.full() if self.truth else None


class FaceTables:
    """What the faces and motion stages left in a folder. It can be sent to worker processes."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self.settings: dict = EXTRACTIONS.provenance(data_dir / "extractions.parquet")["faces"]

    @cached_property
    def extractions(self) -> pd.DataFrame:
        return EXTRACTIONS.read(self._data_dir / "extractions.parquet")

    @cached_property
    def _shard_of(self) -> dict[str, str]:
        stored = self.extractions.dropna(subset="shard")
        return dict(zip(stored["key"], map(sys.intern, stored["shard"]), strict=True))

    def of(self, extractions: Iterable[Mapping[str, Any]]) -> "FaceTables":
        """For reading these rows' faces alone, without loading the table of all the others."""
        part = copy(self)
        part._shard_of = {row["key"]: row["shard"] for row in extractions if row["shard"]}
        return part

    @cached_property
    def motion(self) -> dict[str, Any]:
        """How the cached motion was made."""
        return json.loads((self._data_dir / "motion.json").read_bytes())

    @property
    def motion_method(self) -> str:
        """Changes with the cached motion, so it belongs in the key of what is made from that."""
        return self.motion["method"]

    def clips(
        self, key: str, size: int, margin: float | None = None, motion: bool = False
    ) -> list[FaceClip]:
        """An extraction's clips, by clip and then track. `margin` may be less than was stored."""
        return list(self.iter_clips(key, size, margin, motion))

    def iter_clips(
        self, key: str, size: int, margin: float | None = None, motion: bool = False
    ) -> Iterator[FaceClip]:
        """Like `clips`, but decodes each when it is reached."""
        share = self.share(margin)
        if key in self._shard_of:
            yield from face_clips(self.clip_rows(key, motion), size, share)

    def share(self, margin: float | None) -> float:
        """How much of a stored crop's side has this margin."""
        share = (margin or self.settings["margin"]) / self.settings["margin"]
        if share > 1:
            raise OsnbenchError(f"A margin of {margin} needs `faces.margin` to be at least that")
        return share

    def clip_rows(self, key: str, motion: bool, images: bool = True) -> pa.Table:
        """What a stored extraction's clips are made from."""
        faces = self.read(key, _CLIP_COLUMNS + ["image"] * images)
        if not motion:
            return faces
        maps = self._shard(MOTION, key).read(motion_key(key, self.motion_method), ["triangle_maps"])
        return faces.append_column("triangle_maps", maps["triangle_maps"])

    def read(self, key: str, columns: list[str] | None = None) -> pa.Table:
        """A stored extraction's rows of the faces table."""
        return self._shard(FACES, key).read(key, columns)

    def frames(self, key: str) -> list[SampledFrame]:
        if key not in self._shard_of:
            return []
        rows = self._shard(FRAMES, key).read(key).to_pylist()
        return [
            SampledFrame(row["clip"], row["frame"], row["width"], row["height"], _truth(row))
            for row in rows
        ]

    def path(self, key: str, table: TableFormat = FACES) -> Path:
        return self._data_dir / table.name / self._shard_of[key]

    def _shard(self, table: TableFormat, key: str) -> Shard:
        path = self.path(key, table)
        return _open_shard(table, path, path.stat().st_mtime_ns)


def face_clips(faces: pa.Table, size: int, share: float) -> Iterator[FaceClip]:
    """One extraction's rows as clips that keep `share` of the stored crop's side."""
    ids = np.column_stack([faces["clip"], faces["track"]])
    _, starts, counts = np.unique(ids, axis=0, return_index=True, return_counts=True)
    for rows in map(faces.slice, starts, counts):
        yield face_clip(rows, size, share, has_masks=not rows["mask"].null_count)


@lru_cache(_OPEN_SHARDS)
def _open_shard(table: TableFormat, path: Path, modified_ns: int) -> Shard:
    return Shard(table, path)


def _truth(row: dict) -> FrameMask | None:
    if row["mask"]:
        return FrameMask(
            row["width"], row["height"], tuple(row["mask_box"]), decode_mask(row["mask"])
        )
    return FrameMask.empty(row["width"], row["height"]) if row["mask_box"] else None


def face_clip(faces: pa.Table, size: int, share: float, has_masks: bool) -> FaceClip:
    """One face's rows in one clip. `share` of the crop's side is kept, around its centre."""
    images = [_decoded(png) for png in faces["image"].to_pylist()]
    stored = len(images[0])
    trim = round(stored * (1 - share) / 2)

    def fitted(picture: np.ndarray) -> np.ndarray:
        return resize(picture[trim : stored - trim, trim : stored - trim], size, size)

    x0, y0, x1, y1 = faces["crop_box"][0].as_py()
    inset = trim * (x1 - x0) / stored
    scale = size / (x1 - x0 - 2 * inset)
    # Boxes count pixel edges and landmarks count pixel centres.
    origin = np.array([x0, y0]) + inset - 0.5 + 0.5 / scale
    landmarks, following = (
        ((dense(faces[name], (68, 2)) - origin) * scale).astype(np.float32)
        for name in ("landmarks", "next_landmarks")
    )
    has_motion = ~np.isnan(following[:, 0, 0])
    motion = None
    if "triangle_maps" in faces.column_names:
        maps = maps_in_crop(dense(faces["triangle_maps"], (len(TRIANGLES), 2, 3)), origin, scale)
        motion = np.zeros((len(images), size, size, 2), np.float32)
        for index in np.flatnonzero(has_motion):
            draw_motion(landmarks[index], maps[index], motion[index])
    masks = faces["mask"].to_pylist() if has_masks else []
    # A real face has the same empty mask in every frame.
    decoded = {png: fitted(decode_mask(png)) for png in set(masks)}
    return FaceClip(
        clip=faces["clip"][0].as_py(),
        track=faces["track"][0].as_py(),
        frames=faces["frame"].to_numpy(),
        times_s=faces["time_s"].to_numpy(),
        images=np.stack([fitted(image) for image in images]),
        landmarks=landmarks,
        next_landmarks=following,
        next_times_s=faces["next_time_s"].to_numpy(),
        masks=np.stack([decoded[png] for png in masks]) if has_masks else None,
        is_forged=faces["is_forged"][0].as_py(),
        crop_box=(x0 + inset, y0 + inset, x1 - inset, y1 - inset),
        face_px=float(np.median(np.ptp(landmarks, axis=1).max(axis=1)) / scale),
        motion=motion,
        has_motion=has_motion,
    )
