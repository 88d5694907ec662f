import numpy as np
import pandas as pd
import pytest
from helpers.answers import one, scored, simulate


def ranks(scores):
    rows = scores.ranking.dropna(subset="rank")
    return {row.model: (row.rank, row.best_rank, row.last_rank) for row in rows.itertuples()}


def test_the_worst_channel_decides_and_the_mean_stands_beside_it():
    steady = simulate({"steady": 2}, {"original": 1, "facebook": 1, "tiktok": 1}, 60)
    brittle = simulate({"brittle": 9}, {"original": 1, "facebook": 1, "tiktok": 0.12}, 60)
    scores = scored(pd.concat([brittle, steady]))
    assert ranks(scores) == {"steady": (1, 1, 1), "brittle": (2, 2, 2)}
    aucs = scores.metrics.query("model == 'brittle' and metric == 'auc'")["value"]
    row = one(scores.ranking, model="brittle")
    assert (row["value"], row["mean_auc"]) == pytest.approx((aucs.min(), aucs.mean()))
    assert row["worst_channel"] == "tiktok"


def test_ranks_that_the_data_cannot_separate_share_a_range():
    found = ranks(scored(simulate({"a": 3, "b": 3, "c": 0.5}, groups=40)))
    assert {name: span[1:] for name, span in found.items()} == {
        "a": (1, 2),
        "b": (1, 2),
        "c": (3, 3),
    }


def test_a_gap_is_paired_and_so_narrower_than_either_interval():
    rows = simulate({"a": 1.5})
    nudged = rows.assign(model="b", score=rows["score"] - 0.03 * (rows["label"] == "fake"))
    scores = scored(pd.concat([rows, nudged]))
    gap = one(scores.gaps, metric="auc", channel="original")
    a, b = (one(scores.metrics, model=m, metric="auc", channel="original") for m in "ab")
    assert gap["value"] == pytest.approx(a["value"] - b["value"])
    assert 0 < gap["ci_low"] < gap["ci_high"] < a["ci_high"] - a["ci_low"]


def test_only_models_tested_on_the_same_videos_and_channels_are_ranked():
    rows = simulate({"a": 1, "b": 2, "one channel": 5, "fewer videos": 5})
    rows = rows.query("model != 'one channel' or channel == 'original'")
    rows = rows.query("model != 'fewer videos' or group != 'g0'")
    scores = scored(pd.concat([rows, simulate({"a": -1}, {"extra": 1})]))
    assert ranks(scores).keys() == {"a", "b"}
    assert one(scores.ranking, model="a")["worst_channel"] != "extra"
    assert one(scores.ranking, model="one channel")["note"].endswith("facebook, whatsapp")


def test_sweeps_do_not_count_towards_the_rank():
    scores = scored(simulate({"m": 2}, {"original": 1, "facebook": 0.8, "control": 1, "crf-40": 0}))
    assert list(scores.ranking["channels"][0]) == ["original", "facebook"]


def test_the_overall_board_weighs_datasets_alike():
    large, small = (
        simulate({"a": 3, "b": 1}, groups=40),
        simulate({"a": 1}, groups=6, dataset="small"),
    )
    scores = scored(pd.concat([large, small]))
    aucs = (
        scores.metrics.query("model == 'a' and metric == 'auc'").groupby("channel")["value"].mean()
    )
    overall = scores.ranking[scores.ranking["dataset"].isna()]
    assert one(overall, model="a")["value"] == pytest.approx(aucs.min())
    assert np.isnan(one(overall, model="b")["rank"])


def test_perfect_datasets_add_up_their_groups():
    rows = pd.concat([simulate({"m": 40}, groups=6, dataset=name) for name in "abcd"])
    row = one(scored(rows).overall, metric="auc", channel="original")
    assert (row["value"], row["ci_low"]) == pytest.approx((1, 0.025 ** (1 / 24)))
