"""Loss of resolution and lossy coding, as a face suffers in a small, compressed video."""

from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from osnbench.core.settings import Settings
from osnbench.transforms.augmentation import Probability, Sample

_QUALITY_FLAGS = {"jpeg": cv2.IMWRITE_JPEG_QUALITY, "webp": cv2.IMWRITE_WEBP_QUALITY}


class Options(Settings):
    """Quality is drawn up to 100 and scale up to 1."""

    probability: Probability = 0.5
    min_quality: Annotated[int, Field(ge=1, le=100)] = 40
    min_scale: Annotated[float, Field(gt=0, le=1)] = 1.0
    # WebP is a video codec's key frame: it smooths as H.264 does, where JPEG leaves blocks.
    codecs: Annotated[tuple[Literal["jpeg", "webp"], ...], Field(min_length=1)] = ("jpeg",)


def apply(sample: Sample, options: Options, rng: np.random.Generator) -> Sample:
    if rng.random() >= options.probability:
        return sample
    side = sample.images.shape[1]
    small = max(round(side * rng.uniform(options.min_scale, 1)), 8)
    codec = options.codecs[rng.integers(len(options.codecs))]
    settings = [_QUALITY_FLAGS[codec], int(rng.integers(options.min_quality, 101))]

    def coded(image: np.ndarray) -> np.ndarray:
        shrunk = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
        data = cv2.imencode(f".{codec}", cv2.cvtColor(shrunk, cv2.COLOR_RGB2BGR), settings)[1]
        decoded = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
        assert decoded is not None
        return cv2.resize(decoded, (side, side), interpolation=cv2.INTER_CUBIC)

    return replace(sample, images=np.stack([coded(image) for image in sample.images]))
