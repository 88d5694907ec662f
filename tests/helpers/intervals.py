"""The share of simulated test sets whose interval holds the population's value."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit

from osnbench.benchmark.scoring.resampling import Resampler, mean, mean_over_datasets, worst
from osnbench.benchmark.scoring.videos import Judged, video_metrics
from osnbench.benchmark.settings import ScoreSettings

POPULATION_GROUPS = 100_000


def draw_groups(rng, n_groups):
    """Groups of two reals and four fakes, which share an offset and a difficulty."""
    groups = np.repeat(np.arange(n_groups), 6)
    is_fake = np.tile([False] * 2 + [True] * 4, n_groups)
    shared = rng.normal(0, 0.7, n_groups)[groups] + rng.normal(0, 0.8, n_groups)[groups] * is_fake
    return groups, is_fake, shared


def resampler_of(rng, groups, resamples):
    settings = ScoreSettings.model_construct(resamples=resamples, seed=rng.integers(1 << 30))
    return Resampler(groups.max() + 1, "simulated", settings)


def estimates(rng, n_groups, resamples, pretend_independent=False):
    """Three channels are equally hard, which is the awkward case for the worst of them."""
    groups, is_fake, shared = draw_groups(rng, n_groups)
    if pretend_independent:
        groups = np.arange(len(groups))
    resampler = resampler_of(rng, groups, resamples)

    def detector(*gaps):
        own = shared + rng.normal(0, 0.4, len(groups))
        noisy = (own + rng.normal(0, 0.3, len(groups)) + gap * (is_fake - 0.5) for gap in gaps)
        return [Judged(is_fake, expit(logits), groups, resampler) for logits in noisy]

    first, second = detector(1.6, 1.1, 1.1, 1.1), detector(1.3, 0.9, 1.0)
    rows = {"is_fake": is_fake, "score": first[0].given, "group_number": groups, "threshold": 0.4}
    found = video_metrics(pd.DataFrame(rows), resampler)
    ours, theirs = ([channel.auc() for channel in one] for one in (first, second))
    skipped = ("coverage", "_scored", "_at_threshold")
    return {name: one for name, one in found.items() if not any(s in name for s in skipped)} | {
        "auc_drop": ours[0] - ours[1],
        "auc_gap": ours[0] - theirs[0],
        "worst_auc": worst(ours),
        "mean_auc": mean(ours),
        "worst_auc_gap": worst(ours) - worst(theirs),
    }


def coverage_over_datasets(sizes, trials):
    """Of the mean AUC of datasets with these numbers of groups."""
    rng = np.random.default_rng(0)

    def auc(n_groups, resamples):
        groups, is_fake, shared = draw_groups(rng, n_groups)
        scores = expit(shared + rng.normal(0, 0.5, len(groups)) + 1.6 * is_fake)
        return Judged(is_fake, scores, groups, resampler_of(rng, groups, resamples)).auc()

    truth = auc(POPULATION_GROUPS, 1).value
    means = (mean_over_datasets([auc(size, 200) for size in sizes]) for _ in range(trials))
    return np.mean([one.interval[0] <= truth <= one.interval[1] for one in means])


def coverage(n_groups, trials, resamples=1000, **options):
    rng = np.random.default_rng(0)
    truth = estimates(rng, POPULATION_GROUPS, resamples=1)
    hits = defaultdict(list)
    for _ in range(trials):
        for name, estimate in estimates(rng, n_groups, resamples, **options).items():
            if not (estimate.undefined or estimate.unbounded):
                hits[name].append(estimate.interval[0] <= truth[name].value <= estimate.interval[1])
    return {name: np.mean(held) for name, held in hits.items()}
