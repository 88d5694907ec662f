"""One frame's mask, kept small, and how pictures of another size line up with a frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from osnbench.transforms.images import crop, resize


@dataclass(frozen=True, eq=False)
class FrameMask:
    width: int
    height: int
    box: tuple[int, int, int, int]  # around all forged pixels; empty if there are none
    pixels: np.ndarray  # of the box

    @classmethod
    def of(cls, mask: np.ndarray) -> "FrameMask":
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = (x, y, x + width, y + height)
        return cls(mask.shape[1], mask.shape[0], box, crop(mask, box))

    @classmethod
    def empty(cls, width: int, height: int) -> "FrameMask":
        return cls(width, height, (0, 0, 0, 0), np.zeros((0, 0), bool))

    def cropped(self, box: Sequence[int]) -> np.ndarray:
        return crop(self.pixels, np.subtract(box, self.box[:2] * 2).tolist())

    def full(self) -> np.ndarray:
        return self.cropped((0, 0, self.width, self.height))

    def scaled(self, width: int, height: int) -> "FrameMask":
        if (width, height) == (self.width, self.height):
            return self
        if not self.pixels.size:
            return FrameMask.empty(width, height)
        # Between the lines that the two pixel grids share, a part scales as the whole would.
        new_size, old_size = np.array([width, height] * 2), np.array([self.width, self.height] * 2)
        cells = np.gcd(new_size, old_size)
        first_and_last = np.add(self.box, (-1, -1, 0, 0)) * cells // old_size + (0, 0, 1, 1)
        lines = first_and_last.clip(0, cells)
        x0, y0, x1, y1 = (lines * new_size // cells).tolist()
        part = FrameMask.of(resize(self.cropped(lines * old_size // cells), x1 - x0, y1 - y0))
        if not part.pixels.size:
            return FrameMask.empty(width, height)
        left, top, right, bottom = part.box
        return FrameMask(width, height, (x0 + left, y0 + top, x0 + right, y0 + bottom), part.pixels)


def fit_to_frame(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """A mask or source frame, in the geometry of a fake of this size."""
    # Face2Face and NeuralTextures cut the width to a multiple of 32, equally on both sides.
    if picture.shape[0] == height and picture.shape[1] // 32 * 32 == width:
        left = (picture.shape[1] - width) // 2
        return np.ascontiguousarray(picture[:, left : left + width])
    return resize(picture, width, height)
