"""The turned square in which Face Mesh looks for a face."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Face Mesh was trained on squares this much larger than the face.
_MARGIN = 1.5
_CLOSE = 0.04


@dataclass(frozen=True)
class Region:
    """Points are complex numbers, x + iy, so that turning is a multiplication."""

    centre: complex
    side: float
    direction: complex  # unit vector along the line of the eyes

    @classmethod
    def around(cls, centre: complex, face_side: float, eye_line: complex) -> "Region":
        return cls(centre, _MARGIN * face_side, complex(np.exp(1j * np.angle(eye_line))))

    def is_close_to(self, other: "Region") -> bool:
        shift = abs(self.centre - other.centre) + abs(self.side - other.side) / 2
        return shift < _CLOSE * self.side

    def to_frame(self, size: int) -> np.ndarray:
        """The 2x3 map from pixels of a `size` square showing this region to the frame's."""
        step = self.direction * self.side / size
        origin = self.centre - step * (size - 1) / 2 * (1 + 1j)
        return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])


class Proposal(NamedTuple):
    region: Region
    score: float  # the detector's probability that it holds a face
