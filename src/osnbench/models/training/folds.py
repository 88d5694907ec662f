"""Folds that keep people apart."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key

MIN_FOLDS = 3


def assign_folds(manifest: pd.DataFrame, folds: int, seed: int) -> pd.Series:
    """Each row's fold. Videos that share footage or a person, however indirectly, share one.

    There are fewer than `folds` if the videos fall into fewer unrelated sets.
    """
    related = DisjointSet(("group", group) for group in manifest["group"])
    for group, people in zip(manifest["group"], manifest["people"], strict=True):
        for person in people if people is not None else ():
            related.add(("person", person))
            related.merge(("group", group), ("person", person))
    for column in manifest.columns.intersection(["sha256", "footage"]):
        for group, digest in manifest[["group", column]].dropna().itertuples(index=False):
            related.add(("video", digest))
            related.merge(("group", group), ("video", digest))
    if related.n_subsets < MIN_FOLDS:
        raise OsnbenchError(
            f"Training, validation and test need {MIN_FOLDS} sets of videos that share no person "
            f"or footage, but these videos form {related.n_subsets}"
        )
    names = {member: min(members) for members in related.subsets() for member in members}
    sets = manifest["group"].map(lambda group: content_key(seed, *names["group", group]))
    sizes = sets.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    filled = np.zeros(min(folds, len(sizes)), int)
    fold_of = {}
    for name, size in sizes.items():
        fold_of[name] = int(filled.argmin())
        filled[fold_of[name]] += size
    return sets.map(fold_of)


def splits_for(folds: pd.Series, test: int) -> pd.Series:
    """The next fold validates and all others train."""
    roles = {test: "test", (test + 1) % folds.nunique(): "val"}
    return folds.map(lambda fold: roles.get(fold, "train"))
