"""One part of the face, or of the picture, blacked out, so that no single artefact is relied on."""

from dataclasses import replace
from typing import Literal, get_args

import cv2
import numpy as np
from pydantic import Field

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample

FacePart = Literal["eyes", "nose", "mouth", "left", "right", "upper", "lower"]

# Among the 68 landmarks. Left and right are the picture's.
_LANDMARKS = {
    "eyes": np.r_[36:48],
    "nose": np.r_[27:36],
    "mouth": np.r_[48:60],
    "left": np.r_[0:9, 17:22, 27],
    "right": np.r_[8:17, 22:28],
    "upper": np.r_[0:3, 14:27],
    "lower": np.r_[2:15],
}
_BORDER = 0.05  # of the face's width, all around the part


class Options(Settings):
    probability: Probability = 0.3
    # "box" is a rectangle anywhere, whatever the landmarks.
    parts: tuple[FacePart | Literal["box"], ...] = Field(get_args(FacePart), min_length=1)


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    part = options.parts[rng.integers(len(options.parts))]
    kept = np.ones(sample.images.shape[:3], np.uint8)
    if part == "box":
        size = sample.images.shape[1]
        height, width = rng.integers(size // 8, size // 2, 2)
        top, left = rng.integers([size - height, size - width])
        kept[:, top : top + height, left : left + width] = 0
    else:
        for frame, landmarks in zip(kept, sample.landmarks, strict=True):
            outline = cv2.convexHull(landmarks[_LANDMARKS[part]].round().astype(np.int32))
            border = max(round(2 * _BORDER * np.ptp(landmarks[:, 0])), 1)
            cv2.fillConvexPoly(frame, outline, 0)
            cv2.polylines(frame, [outline], True, 0, border)
    return replace(
        sample,
        images=sample.images * kept[..., None],
        masks=None if sample.masks is None else sample.masks * kept,
        motion=None if sample.motion is None else sample.motion * kept[..., None],
    )
