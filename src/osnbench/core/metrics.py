"""Ranking metrics, for one sample or for many weightings of it at once.

A higher score means fake, and a video is called fake when its score is above the threshold.
A metric that a sample cannot define, such as AUC on one class, is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike


class Ranking:
    """Labelled scores in descending order, sorted once for any number of resamples."""

    def __init__(self, is_fake: ArrayLike, scores: ArrayLike) -> None:
        is_fake, scores = np.asarray(is_fake, bool), np.asarray(scores, float)
        if np.isnan(scores).any():
            raise ValueError("a NaN score cannot be ranked")
        order = np.argsort(-scores)
        self.scores = np.unique(scores)[::-1]
        self._size = len(scores)
        self._classes = [
            (rows, np.append(0, np.searchsorted(-scores[rows], -self.scores, side="right")))
            for rows in (order[is_fake[order]], order[~is_fake[order]])
        ]

    def curves(self, weights: np.ndarray | None = None) -> "Curves":
        """One curve for each row of `weights`, which says how often each video counts."""
        if weights is None:
            weights = np.ones((1, self._size))
        counts = []
        for rows, cuts in self._classes:
            running = np.zeros((len(weights), len(rows) + 1), weights.dtype)
            np.cumsum(weights.take(rows, axis=1), axis=1, out=running[:, 1:])
            counts.append(running.take(cuts, axis=1))
        return Curves(*counts)


class Curves:
    """Fakes and reals at or above each distinct score, after a first column of zeros."""

    def __init__(self, fakes: np.ndarray, reals: np.ndarray) -> None:
        self.fakes, self.reals = fakes, reals
        both = (fakes[:, -1] > 0) & (reals[:, -1] > 0)
        self.n_fakes = np.where(both, fakes[:, -1].astype(float), np.nan)
        self.n_reals = np.where(both, reals[:, -1].astype(float), np.nan)
        self._new_fakes = np.diff(fakes)

    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        """The ROC curves: false-positive rates and recalls."""
        return self.reals / self.n_reals[:, None], self.fakes / self.n_fakes[:, None]

    def auc(self) -> np.ndarray:
        # A tied real is in one of the two columns, so it counts half.
        reals_above = np.vecdot(self._new_fakes, self.reals[:, 1:] + self.reals[:, :-1]) / 2
        return np.maximum(1 - reals_above / (self.n_fakes * self.n_reals), 0)

    def average_precision(self) -> np.ndarray:
        called_fake = np.maximum(self.fakes[:, 1:] + self.reals[:, 1:], 1e-9)
        return np.vecdot(self._new_fakes, self.fakes[:, 1:] / called_fake) / self.n_fakes

    def recall_at(self, false_positive_rate: float) -> np.ndarray:
        """The best recall of a threshold whose false positives stay within the rate."""
        allowed = (self.n_reals * false_positive_rate * (1 + 1e-12)).astype(self.reals.dtype)
        last = (self.reals > allowed[:, None]).argmax(axis=1) - 1
        return self.fakes[np.arange(len(last)), last] / self.n_fakes

    def equal_error_rate(self) -> np.ndarray:
        """Where the ROC curve, joined by straight lines, has as many misses as false alarms."""
        rows = np.arange(len(self.fakes))

        def errors(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            false_alarms = self.reals[rows, column] / self.n_reals
            return false_alarms, false_alarms - (1 - self.fakes[rows, column] / self.n_fakes)

        low, high = np.zeros_like(rows), np.full_like(rows, self.fakes.shape[1] - 1)
        while (high - low > 1).any():
            middle = (low + high) // 2
            crossed = errors(middle)[1] >= 0
            low, high = np.where(crossed, low, middle), np.where(crossed, middle, high)
        (start, before), (end, after) = errors(low), errors(high)
        return start + (end - start) * before / (before - after)


def auc(is_fake: ArrayLike, scores: ArrayLike) -> float:
    return float(Ranking(is_fake, scores).curves().auc()[0])


def best_threshold(is_fake: ArrayLike, scores: ArrayLike) -> float | None:
    """The threshold with the best balanced accuracy, midway between two scores.

    None if there is nothing to choose between: one class only, or a single distinct score.
    """
    ranking = Ranking(is_fake, scores)
    false_alarms, recall = ranking.curves().rates()
    gain = (recall - false_alarms)[0, 1:-1]
    if not len(gain) or np.isnan(gain).any():
        return None
    best = int(gain.argmax())
    return float(ranking.scores[best : best + 2].mean())
