"""A detector proposes regions; Face Mesh confirms them and fits the anchors."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import numpy as np

from osnbench.transforms.faces.blazeface import BlazeFace
from osnbench.transforms.faces.landmarks import Face, FaceMesh
from osnbench.transforms.faces.region import Region
from osnbench.transforms.faces.retinaface import RetinaFace

DetectorName = Literal["blazeface", "retinaface"]

MIN_FACE_PX = 20

_DETECTORS: dict[str, Callable[[], Callable[[np.ndarray], list[Region]]]] = {
    "blazeface": BlazeFace,
    "retinaface": RetinaFace,
}


class FaceFinder:
    def __init__(self, detector: DetectorName = "blazeface") -> None:
        self._propose = _DETECTORS[detector]()
        self._fit = FaceMesh()

    def find(self, image: np.ndarray, known: Sequence[Face] = ()) -> list[Face]:
        """Every face in an RGB frame that is not among `known`, from left to right."""
        found: list[Face] = []
        for region in self._propose(image):
            # The second fit sees the face framed as it will be while it is followed. Without it,
            # the change of framing would pass for motion between the first two frames.
            face = self.follow(image, self._fit(image, region))
            if face and not any(face.overlaps(other) for other in (*known, *found)):
                found.append(face)
        return sorted(found, key=lambda face: face.box[0])

    def follow(self, image: np.ndarray, face: Face) -> Face | None:
        """The same face in a neighbouring frame, or None if it is no longer there."""
        fitted = self._fit(image, face.region)
        return fitted if fitted.confidence > 0 and fitted.side >= MIN_FACE_PX else None


def prepare_detector(detector: DetectorName) -> None:
    """Download what it needs now, so that workers do not race for it and a failure comes early."""
    shared_finder(detector)


@cache
def shared_finder(detector: DetectorName = "blazeface") -> FaceFinder:
    """One finder for each process, so that a worker loads the models once."""
    return FaceFinder(detector)
