"""Brightness, contrast, saturation, tint and gamma."""

from dataclasses import replace

import cv2
import numpy as np

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample

_LUMA = np.array([0.299, 0.587, 0.114])


class Options(Settings):
    """Each is the largest relative change."""

    probability: Probability = 0.8
    brightness: Probability = 0.2
    contrast: Probability = 0.2
    saturation: Probability = 0.3
    tint: Probability = 0.05  # of each of R, G and B alone
    gamma: Probability = 0.0


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    limits = [options.brightness, options.contrast, options.saturation, *[options.tint] * 3]
    brightness, contrast, saturation, *tint = 1 + rng.uniform(-1, 1, 6) * limits
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    gains = brightness * np.array(tint)[:, None]
    matrix = gains * np.column_stack([contrast * mix, np.full(3, 128 * (1 - contrast))])
    images = [cv2.transform(image, matrix) for image in sample.images]
    if options.gamma:
        exponent = np.exp(rng.uniform(-options.gamma, options.gamma))
        curve = (255 * np.linspace(0, 1, 256) ** exponent).round().astype(np.uint8)
        images = [cv2.LUT(image, curve) for image in images]
    return replace(sample, images=np.stack(images))
