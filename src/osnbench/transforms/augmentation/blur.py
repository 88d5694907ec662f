"""Gaussian blur, or its opposite."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import PositiveFloat

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample


class Options(Settings):
    probability: Probability = 0.1
    sigma: PositiveFloat = 1.2  # the largest, in pixels
    sharpen: Probability = 0.0  # the share of draws that sharpen instead


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    sigma = options.sigma * rng.uniform(0.3, 1)
    images = np.stack([cv2.GaussianBlur(image, (0, 0), sigma) for image in sample.images])
    if rng.random() < options.sharpen:
        pairs = zip(sample.images, images, strict=True)
        images = np.stack([cv2.addWeighted(image, 2, soft, -1, 0) for image, soft in pairs])
    return replace(sample, images=images)
