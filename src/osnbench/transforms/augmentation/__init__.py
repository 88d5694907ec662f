"""Augmentations. Each module has `Options` and `apply(sample, options, rng) -> Sample`.

They run in a recipe's order and draw once for a whole clip. They return a changed copy
(`dataclasses.replace`) and never write into the arrays they are given, which are cached. One
that reads `aligned_real` sets `NEEDS_ALIGNED_REAL = True`, and must be listed before the others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

Probability = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Sample:
    """One face over T frames, cropped to S pixels, with its truth."""

    images: np.ndarray  # (T, S, S, 3) RGB uint8
    landmarks: np.ndarray  # (T, 68, 2) in crop pixels
    label: float  # 1 for fake; mixing gives values in between
    masks: np.ndarray | None  # (T, S, S) float32 from 0 to 1; None where unknown
    motion: np.ndarray | None = None  # (T, S, S, 2) in crop pixels
    audio: np.ndarray | None = None
    metadata: np.ndarray | None = None
    # A fake's frames as they were in its real source video, or None if they cannot be had.
    # They line up with `images` only until an augmentation moves pixels.
    aligned_real: Callable[[], np.ndarray | None] = lambda: None
