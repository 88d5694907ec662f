"""A fake blended with the same frames of its real source."""

from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Sample

NEEDS_ALIGNED_REAL = True


class Options(Settings):
    alpha: PositiveFloat = 0.5  # of the Beta distribution that the fake's share is drawn from


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if sample.label == 0 or (real := sample.aligned_real()) is None:
        return sample
    share = float(rng.beta(options.alpha, options.alpha))
    return replace(
        sample,
        images=np.rint(share * sample.images + (1 - share) * real).astype(np.uint8),
        label=share * sample.label,
        masks=None if sample.masks is None else share * sample.masks,
    )
