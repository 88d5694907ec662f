"""Gaussian noise, new in each frame as a sensor's is."""

from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample


class Options(Settings):
    probability: Probability = 0.1
    sigma: PositiveFloat = 8  # the largest, in levels out of 255


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    noise = rng.uniform(0, options.sigma) * rng.standard_normal(sample.images.shape, np.float32)
    return replace(sample, images=(sample.images + noise).round().clip(0, 255).astype(np.uint8))
