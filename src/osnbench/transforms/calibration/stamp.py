"""A grid of black and white cells that carries a probe's id and frame number through a platform.

It lies mid-frame, away from watermarks, and is placed by proportion, so any scaling keeps it.
"""

import binascii
import struct
from dataclasses import dataclass

import numpy as np

_ROWS, _COLUMNS = 4, 12  # 16 bits each of id, frame number and checksum
_TOP, _BOTTOM, _LEFT, _RIGHT = 0.4, 0.6, 0.2, 0.8
# Seeds the checksum, so that a later layout's stamps are not misread as this one's.
_VERSION = 1


@dataclass(frozen=True)
class Stamp:
    probe_id: int
    frame: int


def draw_stamp(image: np.ndarray, stamp: Stamp) -> None:
    payload = struct.pack(">HH", stamp.probe_id, stamp.frame)
    bits = np.unpackbits(np.frombuffer(payload + _checksum(payload), np.uint8))
    for bit, cell in zip(bits, _cells(image, inset=0), strict=True):
        cell[:] = 255 * bit


def read_stamp(image: np.ndarray) -> Stamp | None:
    levels = _levels(image)
    if not np.isfinite(levels).all():
        return None
    data = np.packbits(levels > 0.5).tobytes()
    return Stamp(*struct.unpack(">HH", data[:4])) if data[4:] == _checksum(data[:4]) else None


def is_mixture(image: np.ndarray) -> bool:
    """Whether a probe's frame was made from two, which leaves cells grey."""
    return int((np.abs(_levels(image) - 0.5) < 0.3).sum()) >= 3


def _checksum(payload: bytes) -> bytes:
    return struct.pack(">H", binascii.crc_hqx(payload, _VERSION))


def _levels(image: np.ndarray) -> np.ndarray:
    return np.array([cell.mean() / 255 if cell.size else np.nan for cell in _cells(image, 0.25)])


def _cells(image: np.ndarray, inset: float) -> list[np.ndarray]:
    def spans(start: float, end: float, count: int) -> list[slice]:
        step = (end - start) / count
        return [
            slice(round(start + (n + inset) * step), round(start + (n + 1 - inset) * step))
            for n in range(count)
        ]

    height, width = image.shape[:2]
    rows = spans(_TOP * height, _BOTTOM * height, _ROWS)
    columns = spans(_LEFT * width, _RIGHT * width, _COLUMNS)
    return [image[row, column] for row in rows for column in columns]
