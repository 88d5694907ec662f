"""A small turn, zoom and shift, with masks, landmarks and motion following."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample


class Options(Settings):
    probability: Probability = 1.0
    degrees: NonNegativeFloat = 8
    zoom: float = Field(0.1, ge=0, lt=1)
    shift: NonNegativeFloat = 0.05  # of the side


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    side, masks = sample.images.shape[1], sample.masks
    turn, zoom, *shift = rng.uniform(-1, 1, 4)
    middle = ((side - 1) / 2, (side - 1) / 2)
    matrix = cv2.getRotationMatrix2D(middle, turn * options.degrees, 1 + zoom * options.zoom)
    matrix[:, 2] += np.multiply(shift, options.shift * side)
    linear, offset = matrix[:, :2].T.astype(np.float32), matrix[:, 2].astype(np.float32)

    def warped(frames: np.ndarray, flags: int = cv2.INTER_LINEAR) -> np.ndarray:
        result = np.empty(frames.shape, frames.dtype)
        for frame, target in zip(frames, result, strict=True):
            cv2.warpAffine(frame, matrix, (side, side), target, flags, cv2.BORDER_REFLECT_101)
        return result

    return replace(
        sample,
        # Bilinear sampling would blur the training images, which test images are not.
        images=warped(sample.images, cv2.INTER_CUBIC),
        landmarks=sample.landmarks @ linear + offset,
        masks=warped(masks) if masks is not None and masks.any() else masks,
        motion=None if sample.motion is None else warped(sample.motion) @ linear,
    )
