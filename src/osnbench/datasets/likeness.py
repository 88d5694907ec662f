"""A hash of a video's first picture that survives encoding and resizing."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

# Of 256 bits. docs/audit.md gives the distances that were measured on either side of it.
MOST_DIFFERENT_BITS = 32

_SIDE, _FREQUENCIES = 64, 16
_LEAST_CONTRAST = 4
_PAIRS_AT_ONCE = 2_000_000


def picture_hash(rgb: np.ndarray) -> str | None:
    """None for a blank picture, with which unrelated videos begin."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    if small.std() < _LEAST_CONTRAST:
        return None
    coarse = cv2.dct(small)[:_FREQUENCIES, :_FREQUENCIES]
    return np.packbits(coarse > np.median(coarse)).tobytes().hex()


def look_alikes(hashes: Sequence[str], others: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each of `hashes` that is near one of `others`: its position, and the nearest one's."""
    if not len(hashes) or not len(others):
        return
    words, other_words = (
        np.frombuffer(bytes.fromhex("".join(side)), np.uint64).reshape(-1, 4).T.copy()
        for side in (hashes, others)
    )
    step = max(_PAIRS_AT_ONCE // len(others), 1)
    for start in range(0, len(hashes), step):
        distances = np.zeros((len(words[0, start : start + step]), len(others)), np.uint16)
        for word, other_word in zip(words[:, start : start + step], other_words, strict=True):
            distances += np.bitwise_count(word[:, None] ^ other_word)
        for row in np.flatnonzero(distances.min(axis=1) <= MOST_DIFFERENT_BITS):
            yield start + int(row), int(distances[row].argmin())
