"""Ranking metrics, for one sample or for many resamples of it at once.

A higher score means fake, and a video is called fake when its score is above the threshold.
A metric that a sample cannot define, such as AUC on one class, is NaN.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


class Ranking:
    """Labelled scores, sorted once for any number of resamples.

    `groups` numbers each score's column in the weights; by default all share one.
    """

    def __init__(
        self, is_fake: ArrayLike, scores: ArrayLike, groups: np.ndarray | None = None
    ) -> None:
        is_fake, scores = np.asarray(is_fake, bool), np.asarray(scores, float)
        if np.isnan(scores).any():
            raise ValueError("a NaN score cannot be ranked")
        groups = np.zeros(len(scores), int) if groups is None else groups
        order = np.argsort(-scores)
        fakes, reals = order[is_fake[order]], order[~is_fake[order]]
        self.fake_groups, self.real_groups = groups[fakes], groups[reals]
        # Cut k calls the k highest distinct scores fake; these count what it catches.
        descending, tier = np.unique(-scores, return_inverse=True)
        self.scores = -descending
        cuts = np.arange(len(descending) + 1)
        self.fakes_in_cut = np.searchsorted(tier[fakes], cuts)
        self.reals_in_cut = np.searchsorted(tier[reals], cuts)
        self.reals_above = self.reals_in_cut[tier[fakes]]
        self.reals_down_to = self.reals_in_cut[tier[fakes] + 1]
        self.fakes_down_to = self.fakes_in_cut[tier[fakes] + 1]

    def curves(self, weights: np.ndarray | None = None) -> "Curves":
        """One curve for each row of `weights`, whole numbers of times that each group counts."""
        return Curves(self, np.ones((1, 1), np.int32) if weights is None else weights)


class Curves:
    def __init__(self, ranking: Ranking, weights: np.ndarray) -> None:
        self._ranking = ranking
        self._rows = np.arange(len(weights))
        self._fakes = weights.take(ranking.fake_groups, axis=1)
        self._running_reals = _running(weights.take(ranking.real_groups, axis=1))
        totals = np.array([self._fakes.sum(axis=1), self._running_reals[:, -1]], float)
        self._n_fakes, self._n_reals = np.where(totals.all(axis=0), totals, np.nan)

    def auc(self) -> np.ndarray:
        # A tied real is in one of the two counts, so it counts half.
        outranked_by = self._running_reals.take(self._ranking.reals_above, axis=1)
        outranked_by += self._false_alarms
        wrong_pairs = np.vecdot(self._fakes, outranked_by, dtype=float) / 2
        return 1 - wrong_pairs / (self._n_fakes * self._n_reals)

    def average_precision(self) -> np.ndarray:
        hits = self._running_fakes.take(self._ranking.fakes_down_to, axis=1)
        precision = hits / np.maximum(hits + self._false_alarms, 1)
        return np.vecdot(self._fakes, precision) / self._n_fakes

    def recall_at(self, false_positive_rate: float) -> np.ndarray:
        """The best recall of a threshold whose false positives stay within the rate."""
        last = self._last_cut(lambda false_alarms, _: false_alarms <= false_positive_rate)
        return self.rates(last)[1]

    def equal_error_rate(self) -> np.ndarray:
        """Where the ROC curve, joined by straight lines, has as many misses as false alarms."""
        last = self._last_cut(lambda false_alarms, recall: false_alarms + recall < 1)
        x0, y0 = self.rates(last)
        x1, y1 = self.rates(np.minimum(last + 1, len(self._ranking.scores)))
        return x0 + (x1 - x0) * (1 - x0 - y0) / (x1 + y1 - x0 - y0)

    def rates(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """False-positive rate and recall: at one cut for each curve, or at many of one curve."""
        return (
            self._running_reals[self._rows, self._ranking.reals_in_cut[cuts]] / self._n_reals,
            self._running_fakes[self._rows, self._ranking.fakes_in_cut[cuts]] / self._n_fakes,
        )

    def _last_cut(self, holds: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        low = np.zeros_like(self._rows)
        high = low + len(self._ranking.scores) + 1
        while (high - low > 1).any():
            middle = (low + high) // 2
            still = holds(*self.rates(middle))
            low, high = np.where(still, middle, low), np.where(still, high, middle)
        return low

    @cached_property
    def _running_fakes(self) -> np.ndarray:
        return _running(self._fakes)

    @cached_property
    def _false_alarms(self) -> np.ndarray:
        return self._running_reals.take(self._ranking.reals_down_to, axis=1)


def auc(is_fake: ArrayLike, scores: ArrayLike) -> float:
    return float(Ranking(is_fake, scores).curves().auc()[0])


def roc_curve(is_fake: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """False-positive rates and recalls, from (0, 0) through every distinct score."""
    ranking = Ranking(is_fake, scores)
    return ranking.curves().rates(np.arange(len(ranking.scores) + 1))


def best_threshold(is_fake: ArrayLike, scores: ArrayLike) -> float | None:
    """The threshold with the best balanced accuracy, midway between two scores.

    None if there is nothing to choose between: one class only, or a single distinct score.
    """
    false_alarms, recall = roc_curve(is_fake, scores)
    gain = (recall - false_alarms)[1:-1]
    if not len(gain) or np.isnan(gain).any():
        return None
    best = int(gain.argmax())
    return float(np.unique(np.asarray(scores, float))[::-1][best : best + 2].mean())


def _running(weights: np.ndarray) -> np.ndarray:
    running = np.zeros((len(weights), weights.shape[1] + 1), weights.dtype)
    # On 32-bit integers this is several times as fast as on floats.
    np.cumsum(weights, axis=1, dtype=weights.dtype, out=running[:, 1:])
    return running
