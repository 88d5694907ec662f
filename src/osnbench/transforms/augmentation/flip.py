"""A mirror image, with its motion mirrored too."""

from dataclasses import replace

import cv2
import numpy as np

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample
from osnbench.transforms.mesh import MIRRORED_ANCHORS


class Options(Settings):
    probability: Probability = 0.5


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    leftwards = np.array([-1, 1], np.float32)
    last_column = np.array([sample.images.shape[2] - 1, 0], np.float32)
    motion = None if sample.motion is None else _mirrored(sample.motion)
    if motion is not None:
        motion[..., 0] *= -1
    return replace(
        sample,
        images=_mirrored(sample.images),
        landmarks=sample.landmarks[:, MIRRORED_ANCHORS] * leftwards + last_column,
        masks=None if sample.masks is None else _mirrored(sample.masks),
        motion=motion,
    )


def _mirrored(frames: np.ndarray) -> np.ndarray:
    """OpenCV is many times quicker at this than NumPy."""
    return cv2.flip(frames.reshape(-1, *frames.shape[2:]), 1).reshape(frames.shape)
