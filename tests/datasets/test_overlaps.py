import json

import pandas as pd
import pytest
from helpers.trees import film, index, rows, touch, write

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import sha256_of
from osnbench.datasets.overlaps import find_overlaps, refuse_overlaps


def shared(*manifests):
    overlaps = find_overlaps(pd.concat(manifests))
    return [(overlap.shared, overlap.videos["video_id"].tolist()) for overlap in overlaps]


@pytest.mark.parametrize("splits", [("train", "test"), ("val", "test"), ("train", "val")])
def test_the_same_bytes_in_two_given_splits_fail_until_one_is_excluded(tmp_path, splits):
    first, second = f"{splits[0]}/real/a.mp4", f"{splits[1]}/real/b.mp4"
    film(tmp_path, first, second, content="same")
    with pytest.raises(OsnbenchError, match=f"{first}.*{second}.* have the same bytes"):
        refuse_overlaps(index(tmp_path))
    assert shared(index(tmp_path, exclude=f"{splits[0]}/real")) == []


def test_a_source_clip_and_its_fake_in_two_given_splits(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4")
    write(tmp_path / "t.csv", "path,label,split,original\na.mp4,real,train,\nb.mp4,fake,test,a\n")
    assert shared(index(tmp_path)) == [("source clip", ["a", "b"])]


def test_a_derived_split_steps_aside_for_a_twin_with_its_whole_group(tmp_path):
    split = rows(touch(tmp_path, *(f"real/{n}.mp4" for n in range(20))), "split")
    train, test = (next(name for name in split if split[name] == s) for s in ("train", "test"))
    film(tmp_path, f"{train}.mp4", f"{test}.mp4", content="same")
    touch(tmp_path, f"{(fake := train.replace('real', 'fake'))}.mp4")
    assert rows(tmp_path, "split") == split | {train: None, fake: None}


def test_the_same_bytes_across_datasets(tmp_path):
    training = index(
        film(tmp_path / "a", "train/real/x.mp4", content="same"), name="a", val_share=0
    )
    test = index(film(tmp_path / "b", "real/y.mp4", content="same"), name="b", split="test")
    assert shared(training, test) == [("bytes", ["train/real/x", "real/y"])]
    assert shared(test, test.assign(dataset="c")) == []


def test_a_published_clip_at_two_levels_across_datasets(tmp_path):
    touch(tmp_path, "original_sequences/youtube/c23/videos/000.mp4")
    touch(tmp_path, "manipulated_sequences/FaceSwap/c40/videos/000_003.mp4")
    training = index(tmp_path, name="a", compression="c23", val_share=0, test_share=0)
    test = index(tmp_path, name="b", compression="c40", split="test")
    assert shared(training, test) == [("source clip", ["youtube/c23/000", "FaceSwap/c40/000_003"])]


def test_training_on_clips_forged_from_a_test_video(tmp_path):
    test = index(film(tmp_path / "b", "real/x.mp4"), name="b", split="test")
    marker = {"version": 1, "sources": {"y": sha256_of(tmp_path / "b/real/x.mp4")}}
    write(touch(tmp_path / "a", "fake/y.mp4") / "osnbench-forge.json", json.dumps(marker))
    training = index(tmp_path / "a", name="a", val_share=0, test_share=0)
    assert shared(training, test) == [("source clip", ["fake/y", "real/x"])]


def test_plain_names_and_empty_files_are_no_overlap(tmp_path):
    training = index(touch(tmp_path / "a", "real/1.mp4"), name="a", val_share=0, test_share=0)
    assert (
        shared(training, index(touch(tmp_path / "b", "real/1.mp4"), name="b", split="test")) == []
    )
