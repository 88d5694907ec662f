"""Estimates with 95% intervals, from a bootstrap over groups.

All models and channels of a dataset share the same resamples, so every difference is paired.
"""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import stdtrit

from osnbench.benchmark.settings import ScoreSettings

MIN_GROUPS = 5
TAIL = 0.025
_CHUNK_CELLS = 1 << 18  # a chunk of weights stays in the processor's cache

# Element 0 is the statistic on the data; the rest are its resamples, NaN where undefined.
Samples = np.ndarray
Scale = Literal["share", "correlation", "positive", "difference"]
_RANGES = {
    "share": (0, 1),
    "correlation": (-1, 1),
    "positive": (0, math.inf),
    "difference": (-1, 1),
}


class Resampler:
    def __init__(self, n_groups: int, dataset: str, settings: ScoreSettings) -> None:
        rng = np.random.default_rng([settings.seed, zlib.crc32(dataset.encode())])
        self.n_groups = n_groups
        self._counts = np.empty((settings.resamples, n_groups), np.uint8)
        for counts in self._counts:
            counts[:] = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)

    def run(self, statistics: Callable[[np.ndarray], Sequence[np.ndarray]]) -> list[Samples]:
        """Apply `statistics` to rows of group weights: first all ones, then each resample."""
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = [statistics(np.ones((1, self.n_groups), np.int32))]
            parts += map(statistics, self._chunks(np.int32))
        return list(np.concatenate(parts, axis=1))

    def sums(self, groups: np.ndarray, terms: Mapping[str, Any]) -> dict[str, Samples]:
        """Each term summed over its rows, which belong to the numbered `groups`; None counts."""
        totals = np.array([np.bincount(groups, term, self.n_groups) for term in terms.values()])
        rough = totals.T.astype(np.float32)  # precise enough for the spread
        parts = [totals.sum(axis=1), *(weights @ rough for weights in self._chunks(np.float32))]
        return dict(zip(terms, np.vstack(parts, dtype=float).T, strict=True))

    def _chunks(self, dtype: type) -> Iterator[np.ndarray]:
        step = max(_CHUNK_CELLS // self.n_groups, 4)
        for start in range(0, len(self._counts), step):
            yield self._counts[start : start + step].astype(dtype)


@dataclass(frozen=True)
class Estimate:
    samples: Samples = field(default_factory=lambda: np.full(1, np.nan))
    n_videos: int = 0
    n_groups: int = 0
    scale: Scale = "share"
    undefined: str | None = None  # why there is no value
    unbounded: str | None = None  # why there is no interval, however many groups there are
    # A minimum, an absolute value or an extreme quantile, which noise alone pushes to one side.
    is_biased: bool = False

    @property
    def value(self) -> float:
        return float(self.samples[0])

    @cached_property
    def interval(self) -> tuple[float, float]:
        draws = self.samples[1:][~np.isnan(self.samples[1:])]
        if self.undefined or self.unbounded or self.n_groups < MIN_GROUPS or len(draws) < 2:
            return math.nan, math.nan
        # Resampling n groups understates their variance by (n - 1) / n.
        error = float(draws.std()) * math.sqrt(self.n_groups / (self.n_groups - 1))
        low, high = self._limits(error)
        # Resampling doubles the variance, so it shows only sqrt(2) - 1 of such a push.
        bias = (float(draws.mean()) - self.value) / (math.sqrt(2) - 1) if self.is_biased else 0
        floor, ceiling = _RANGES[self.scale]
        return max(min(low, low - bias), floor), min(max(high, high - bias), ceiling)

    def _limits(self, error: float) -> tuple[float, float]:
        value, margin = self.value, error * float(stdtrit(self.n_groups - 1, 1 - TAIL))
        if self.scale == "positive":
            factor = math.exp(min(margin / value, 50)) if value else 1
            return value / factor, value * factor
        floor = _RANGES[self.scale][0]
        share = (value - floor) / (1 - floor)
        # Even groups that all agree do not prove that every other group would.
        doubt = 1 - TAIL ** (1 / self.n_groups)
        if error < 1e-6 or not 0 < share < 1:
            margin = max(margin, doubt)
        elif self.scale != "difference":
            low, high = (
                floor + limit * (1 - floor) for limit in _wilson(share, margin / (1 - floor))
            )
            # A nearly perfect figure must not look surer than a perfect one.
            return min(low, 1 - doubt), max(high, floor + doubt)
        return value - margin, value + margin

    def columns(self) -> dict[str, Any]:
        low, high = (None if math.isnan(limit) else limit for limit in self.interval)
        too_few = f"too few groups for an interval: {self.n_groups}, where {MIN_GROUPS} are needed"
        return {
            "value": None if self.undefined else self.value,
            "ci_low": low,
            "ci_high": high,
            "n_videos": self.n_videos,
            "n_groups": self.n_groups,
            "note": self.undefined or self.unbounded or (too_few if low is None else None),
        }

    def __sub__(self, other: "Estimate") -> "Estimate":
        if self.undefined or other.undefined:
            return Estimate(n_videos=other.n_videos, undefined=other.undefined or self.undefined)
        both = _combined([self, other], self.samples - other.samples)
        return replace(both, scale="difference", is_biased=self.is_biased or other.is_biased)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    return _combined(estimates, np.mean([estimate.samples for estimate in estimates], axis=0))


def mean_over_datasets(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent samples, whose groups add up if each has enough to show its own spread."""
    sizes = np.array([estimate.n_groups for estimate in estimates])
    n_videos = sum(estimate.n_videos for estimate in estimates)
    if sizes.min() < MIN_GROUPS:
        return replace(mean(estimates), n_videos=n_videos)
    # Each dataset's variance is understated by its own size, and not by that of the whole.
    widened = [
        estimate.value + (estimate.samples - estimate.value) * math.sqrt(size / (size - 1))
        for estimate, size in zip(estimates, sizes, strict=True)
    ]
    effective_groups = round(len(sizes) ** 2 / (1 / sizes).sum())
    return Estimate(np.mean(widened, axis=0), n_videos, effective_groups)


def worst(estimates: Sequence[Estimate]) -> Estimate:
    lowest = _combined(estimates, np.min([estimate.samples for estimate in estimates], axis=0))
    return replace(lowest, is_biased=len(estimates) > 1)


def ratio(top: Samples, bottom: Samples) -> Samples:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


def count_groups(groups: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(groups)))


def _combined(estimates: Sequence[Estimate], samples: Samples) -> Estimate:
    n_videos = max(estimate.n_videos for estimate in estimates)
    return Estimate(samples, n_videos, min(estimate.n_groups for estimate in estimates))


def _wilson(share: float, margin: float) -> tuple[float, float]:
    """Wilson's interval at the sample size that would give this margin. It leans off the ends."""
    pull = margin**2 / (share * (1 - share))
    middle, reach = share + pull / 2, math.sqrt(margin**2 + pull**2 / 4)
    return (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
