"""A mirror image, with its motion mirrored too."""

from dataclasses import replace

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
    return replace(
        sample,
        images=np.ascontiguousarray(sample.images[:, :, ::-1]),
        landmarks=sample.landmarks[:, MIRRORED_ANCHORS] * leftwards + last_column,
        masks=None if sample.masks is None else np.ascontiguousarray(sample.masks[:, :, ::-1]),
        motion=None if sample.motion is None else sample.motion[:, :, ::-1] * leftwards,
    )
