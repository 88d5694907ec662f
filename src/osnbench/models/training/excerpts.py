"""Reads a few frames of one stored clip without the rest of its video's crops.

Parquet reads and checks a video's crops together, some 2 MB. Shards are not compressed, though, so
each PNG lies whole in the file after its length, and it carries checksums of its own.
"""

import io
import mmap
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from osnbench.core.schemas.faces import FACES
from osnbench.datasets.clips import FaceClip, FaceTables, face_clip
from osnbench.models.protocol import InputSpec
from osnbench.models.training.examples import Example

# Given a clip's number of frames, those that are wanted.
Excerpt = Callable[[int], slice]

_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def read_excerpt(
    tables: FaceTables, spec: InputSpec, example: Example, excerpt: Excerpt
) -> FaceClip:
    key = example.video.key
    faces = tables.clip_rows(key, spec.motion, images=False)
    clips, tracks = faces["clip"].to_numpy(), faces["track"].to_numpy()
    whole = np.flatnonzero((clips == example.clip) & (tracks == example.track))
    has_masks = not faces["mask"][whole[0] : whole[-1] + 1].null_count
    first, last = whole[excerpt(len(whole))][[0, -1]]
    rows = slice(first, last + 1)
    crops = _crops_in_place(tables.path(key), key, len(faces), rows)
    images = pa.array(crops) if crops else tables.read(key, ["image"])["image"][rows]
    faces = faces[rows].append_column("image", images)
    return face_clip(faces, spec.size, tables.share(spec.margin), has_masks)


def _crops_in_place(path: Path, key: str, count: int, rows: slice) -> list[bytes] | None:
    """None where Parquet must read them: it stores equal crops once, and it reports damage."""
    at, end = _crop_columns(path, path.stat().st_mtime_ns)[key]
    places = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while (start := data.find(_SIGNATURE, at, end)) >= 0:
            at = start + max(int.from_bytes(data[start - 4 : start], "little"), 1)
            places.append(slice(start, at))
        if len(places) != count:
            return None
        crops = [data[place] for place in places[rows]]
    try:
        for png in crops:
            Image.open(io.BytesIO(png), formats=["PNG"]).verify()
    except (OSError, SyntaxError, ValueError):
        return None
    return crops


@cache
def _crop_columns(path: Path, modified_ns: int) -> dict[str, tuple[int, int]]:
    """Where in a shard each extraction's crops begin and end."""
    file, provenance = FACES.open(path)
    footer = file.metadata
    column = [column.path for column in footer.schema].index("image")
    places = {}
    for number, key in enumerate(provenance["keys"]):
        chunk = footer.row_group(number).column(column)
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        places[key] = start, start + chunk.total_compressed_size
    return places
