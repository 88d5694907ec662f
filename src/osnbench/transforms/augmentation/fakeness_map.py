"""FakeLocator's grey target: the mask, shaded by how far each pixel is from the real one."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import PositiveFloat

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Sample

NEEDS_ALIGNED_REAL = True


class Options(Settings):
    white_at: PositiveFloat = 6  # this difference, in levels out of 255, is fully fake


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if sample.masks is None or (real := sample.aligned_real()) is None:
        return sample
    difference = np.abs(sample.images.astype(np.float32) - real).max(axis=-1)
    smooth = np.stack([cv2.GaussianBlur(frame, (0, 0), len(frame) / 64) for frame in difference])
    return replace(sample, masks=sample.masks * (smooth / options.white_at).clip(max=1))
