"""The fixed mesh of 90 triangles over a face's 68 anchors, and the pixels that each covers.

It is the Delaunay triangulation of a symmetric mean face inside the jaw and brows. The eight
inner-lip anchors are no vertices: their triangles would be flat whenever the mouth is shut.
"""

from typing import NamedTuple

import numpy as np

# For each anchor, the one that takes its place in a mirrored picture.
MIRRORED_ANCHORS = np.array([
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, 35, 34, 33, 32, 31,
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55, 64, 63, 62, 61, 60, 67, 66, 65,
])  # fmt: skip

_LEFT_HALF = np.array([
    (0, 1, 36), (0, 17, 36), (1, 2, 41), (1, 36, 41), (2, 3, 31), (2, 31, 41), (3, 4, 48),
    (3, 31, 48), (4, 5, 48), (5, 6, 48), (6, 7, 59), (6, 48, 59), (7, 8, 58), (7, 58, 59),
    (8, 57, 58), (17, 18, 36), (18, 19, 37), (18, 36, 37), (19, 20, 37), (20, 21, 38),
    (20, 37, 38), (21, 27, 39), (21, 38, 39), (27, 28, 39), (28, 29, 39), (29, 30, 31),
    (29, 31, 40), (29, 39, 40), (30, 31, 32), (30, 32, 33), (31, 32, 49), (31, 40, 41),
    (31, 48, 49), (32, 33, 50), (32, 49, 50), (33, 50, 51), (36, 37, 41), (37, 38, 41),
    (38, 39, 40), (38, 40, 41), (48, 49, 59), (49, 50, 59), (50, 51, 58), (50, 58, 59),
    (51, 57, 58),
])  # fmt: skip

TRIANGLES = np.concatenate([_LEFT_HALF, MIRRORED_ANCHORS[_LEFT_HALF]])


class Spans(NamedTuple):
    """Horizontal runs of pixels, ordered by triangle."""

    triangle: np.ndarray
    y: np.ndarray
    x: np.ndarray  # of the first pixel
    length: np.ndarray


def covered_spans(anchors: np.ndarray, size: int) -> Spans:
    """The pixels of a `size` square whose centres lie in or on each triangle.

    OpenCV's polygon filling rounds the vertices, which would put edge pixels in the wrong one.
    """
    corners = anchors.astype(np.float64)[TRIANGLES]
    corners = np.take_along_axis(corners, corners[:, :, 1:].argsort(axis=1), axis=1)
    first_row, row_count = _whole_numbers(corners[:, 0, 1], corners[:, 2, 1], size)
    triangle = np.repeat(np.arange(len(TRIANGLES)), row_count)
    y = counting_up(first_row, row_count)

    top, middle, bottom = (np.repeat(corners[:, i].T, row_count, axis=1) for i in range(3))
    long_edge = _x_on_edge(top, bottom, y)
    short_edge = np.where(y < middle[1], _x_on_edge(top, middle, y), _x_on_edge(middle, bottom, y))
    left, right = np.minimum(long_edge, short_edge), np.maximum(long_edge, short_edge)
    return Spans(triangle, y, *_whole_numbers(left, right, size))


def counting_up(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, joined."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _whole_numbers(low: np.ndarray, high: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The first whole number in each interval and their count, within `range(size)`."""
    first = np.ceil(low).clip(0, size).astype(np.intp)
    last = np.floor(high).clip(-1, size - 1).astype(np.intp)
    return first, np.maximum(last - first + 1, 0)


def _x_on_edge(upper: np.ndarray, lower: np.ndarray, y: np.ndarray) -> np.ndarray:
    height = lower[1] - upper[1]
    return upper[0] + (lower[0] - upper[0]) * (y - upper[1]) / np.where(height, height, 1)
