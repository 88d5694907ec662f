import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from osnbench.benchmark.audit.shortcuts import check_shortcuts
from osnbench.core.schemas.manifest import MANIFEST


def pairs(count, seed=0):
    """As `forge` writes them: sources of all kinds, each encoded alike as real and as fake."""
    rng = np.random.default_rng(seed)
    height = rng.choice([288, 480, 720, 1080], count)
    real = pd.DataFrame(
        {
            "group": [f"g{number}" for number in range(count)],
            "height": height,
            "width": height * 16 // 9,
            "fps": rng.choice([24, 25, 30], count),
            "duration_s": rng.uniform(3, 20, count),
            "bitrate_kbps": height * rng.lognormal(0, 0.4, count),
            "has_audio": rng.random(count) < 0.5,
        }
    )
    fake = real.assign(bitrate_kbps=real["bitrate_kbps"] * rng.normal(0.99, 0.01, count))
    rows = pd.concat([real.assign(label="real"), fake.assign(label="fake")], ignore_index=True)
    rows = rows.assign(video_id=rows["label"] + rows["group"], encoder_settings="x264 crf=18.0")
    rows = rows.assign(status="ok", channel="original", split="test", codec="h264")
    return MANIFEST.table(rows).to_pandas()


def changed(rows, **columns):
    """With these columns' values in the fakes."""
    return rows.assign(**{c: rows[c].mask(rows["label"] == "fake", v) for c, v in columns.items()})


def named(shortcut):
    return {cue.name for cue in shortcut.cues if cue.is_shortcut}


@pytest.mark.parametrize(
    ("count", "verdict"),
    [(1, "too few videos"), (3, "too few videos"), (12, "none"), (300, "none")],
)
def test_pairs_that_were_encoded_alike_raise_no_alarm(count, verdict):
    assert [shortcut.verdict for shortcut in check_shortcuts(pairs(count))] == [verdict]


def test_a_lower_bitrate_is_found_with_the_auc_that_scikit_learn_gives():
    rows = pairs(40)
    rows = changed(rows, bitrate_kbps=rows["bitrate_kbps"] / 2)
    (shortcut,) = check_shortcuts(rows)
    cue = next(cue for cue in shortcut.cues if cue.name == "bitrate (kb/s)")
    assert cue.is_shortcut
    assert cue.auc == pytest.approx(roc_auc_score(rows["label"] == "real", rows["bitrate_kbps"]))
    assert not named(shortcut) & {"frame size", "frame rate", "codec", "audio"}


@pytest.mark.parametrize(
    ("columns", "cue"),
    [
        ({"fps": 27}, "frame rate"),
        ({"width": 1024, "height": 576}, "frame size"),
        ({"codec": "hevc"}, "codec"),
        ({"has_audio": False}, "audio"),
    ],
)
def test_other_properties_are_found_even_between_the_reals_values(columns, cue):
    assert cue in named(check_shortcuts(changed(pairs(40), **columns))[0])


def test_a_shortcut_that_takes_two_properties():
    rows = pairs(100)
    rows["fps"] = np.where(rows["has_audio"] == (rows["label"] == "fake"), 25, 30)
    assert named(check_shortcuts(rows)[0]) == {"all together"}


def test_few_videos_prove_nothing_by_numbers_but_their_encoding_does():
    rows = changed(pairs(3), bitrate_kbps=10)
    assert check_shortcuts(rows)[0].verdict == "too few videos"
    (shortcut,) = check_shortcuts(changed(rows, encoder_settings="x264 crf=40.0"))
    assert named(shortcut) == {"encoder settings"}
    assert shortcut.cues[0].p_value >= 2 / 20


def test_many_fakes_of_one_clip_are_one_piece_of_evidence():
    rows = changed(pairs(3), bitrate_kbps=10)
    many = pd.concat([rows.assign(video_id=rows["video_id"] + str(n)) for n in range(30)])
    (shortcut,) = check_shortcuts(many.reset_index(drop=True))
    assert (shortcut.verdict, shortcut.n_fake) == ("too few videos", 3)


def test_both_levels_in_both_classes_are_no_shortcut():
    for seed in range(6):
        rows = pairs(1)
        levels = [
            rows.assign(compression=c, video_id=rows["video_id"] + f"{c}{seed}") for c in "ab"
        ]
        assert named(check_shortcuts(pd.concat(levels, ignore_index=True))[0]) == set()


def test_training_data_does_not_hide_a_shortcut_in_the_test_split():
    train, test = pairs(200).assign(split="train"), changed(pairs(12), fps=60)
    test = test.assign(group="t" + test["group"])
    found = check_shortcuts(pd.concat([train, test], ignore_index=True))
    assert {one.scope: one.verdict for one in found} == {
        "all videos": "none",
        "test split": "found",
    }
