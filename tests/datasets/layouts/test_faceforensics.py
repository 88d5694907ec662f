"""FaceForensics++ and DFD, which share one download."""

import json

import pytest
from helpers.trees import index, mask_names, rows, touch, write

from osnbench.core.errors import OsnbenchError
from osnbench.datasets.index import recognise

REALS = "original_sequences/youtube/{}/videos/{}.mp4"
FAKES = "manipulated_sequences/{}/{}/videos/{}.mp4"
ACTOR = "original_sequences/actors/c23/videos/{}.mp4"
SWAP = "01_02__meeting_serious__YVGY8LOK"


@pytest.fixture
def official(tmp_path):
    for level in ("c23", "c40"):
        touch(tmp_path, *(REALS.format(level, clip) for clip in ("000", "003", "953")))
        for method in ("Deepfakes", "FaceShifter"):
            touch(tmp_path, *(FAKES.format(method, level, n) for n in ("000_003", "953_974")))
    return touch(tmp_path, FAKES.format("Deepfakes", "masks", "000_003"))


def with_splits(root, folder="splits", **splits):
    for name, pairs in splits.items():
        write(root / folder / f"{name}.json", json.dumps(pairs))
    return root


def test_a_fake_keeps_the_footage_of_the_first_clip_in_its_name(official):
    found = rows(official, "label", "method", "compression", "source_id", "group")
    assert len(found) == 14
    assert found["Deepfakes/c40/000_003"] == (
        "fake",
        "Deepfakes",
        "c40",
        "youtube/c40/000",
        "youtube/000",
    )
    assert found["youtube/c23/003"] == ("real", None, "c23", None, "youtube/003")


def test_one_mask_serves_every_level_of_its_own_method(official):
    mask = FAKES.format("Deepfakes", "masks", "000_003")
    assert mask_names(official) == {"Deepfakes/c23/000_003": mask, "Deepfakes/c40/000_003": mask}


@pytest.mark.parametrize("folder", ["", "splits"])
def test_a_listed_pair_stands_for_both_reals_and_their_fakes(official, folder):
    with_splits(
        official, folder, train=[["003", "000"]], val=[["001", "002"]], test=[["953", "974"]]
    )
    for video_id, split in rows(official, "split", "split_origin").items():
        assert split == ("test" if "953" in video_id else "train", "official")


def test_official_lists_that_overlap_are_refused(official):
    with_splits(official, train=[["000", "003"]], test=[["000", "974"]])
    with pytest.raises(OsnbenchError, match=r"overlap.*000"):
        index(official)


def test_without_the_lists_a_pair_stays_together_and_the_user_is_told(tmp_path, capsys):
    for a, b in ((f"{n:03}", f"{999 - n:03}") for n in range(40)):
        touch(tmp_path, REALS.format("c23", a), REALS.format("c23", b))
        touch(tmp_path, FAKES.format("FaceSwap", "c23", f"{a}_{b}"))
    split = rows(tmp_path, "split")
    assert set(split.values()) == {"train", "val", "test"}
    for a, b in ((f"{n:03}", f"{999 - n:03}") for n in range(40)):
        assert (
            split[f"youtube/c23/{a}"] == split[f"youtube/c23/{b}"] == split[f"FaceSwap/c23/{a}_{b}"]
        )
    assert "official splits are not in the download" in capsys.readouterr().err


def test_the_lossless_level_has_two_names_and_a_folder_of_raw_data_is_not_it(tmp_path):
    touch(tmp_path / "a", REALS.format("c0", "000"), FAKES.format("FaceSwap", "raw", "000_003"))
    assert set(rows(tmp_path / "a", "compression", compression="c0").values()) == {"raw"}
    touch(tmp_path / "b", "data/raw/original/000.mp4", "data/raw/FaceSwap/000_003.mp4")
    assert set(rows(tmp_path / "b", "compression").values()) == {None}


def test_levels_and_methods_can_be_chosen(official):
    chosen = rows(official, "label", compression="C40", methods="faceshifter")
    assert sorted(chosen) == [
        *(f"FaceShifter/c40/{name}" for name in ("000_003", "953_974")),
        *(f"youtube/c40/{name}" for name in ("000", "003", "953")),
    ]
    with pytest.raises(OsnbenchError, match=r"unknown method 'Deepfake'.*Deepfakes"):
        index(official, methods="Deepfake")


def test_kaggle_ff_c23_keeps_its_dfd_fakes_out_of_the_figures(tmp_path):
    names = ["original/000.mp4", "Face2Face/000_003.mp4", f"DeepFakeDetection/{SWAP}.mp4"]
    root = touch(tmp_path / "FaceForensics++_C23", *names)
    write(root / "csv/FF++_Metadata.csv", ",File Path,Label\n0,original/000.mp4,REAL\n")
    for start in (root, tmp_path):
        assert rows(start, "label", "source_id", "split", split="test") == {
            "youtube/c23/000": ("real", None, "test"),
            "Face2Face/c23/000_003": ("fake", "youtube/c23/000", "test"),
            f"DeepFakeDetection/c23/{SWAP}": ("fake", "actors/c23/01__meeting_serious", None),
        }
    assert (
        rows(root, "split", layout="dfd", split="test")[f"DeepFakeDetection/c23/{SWAP}"] == "test"
    )


@pytest.mark.parametrize(
    ("reals", "fakes"),
    [
        ("original_sequences/actors/videos", "manipulated_sequences/DeepFakeDetection/videos"),
        ("DFD_original sequences", "DFD_manipulated_sequences/DFD_manipulated_sequences"),
        ("DFD_original_sequences", "DFD_manipulated_sequences"),
        ("FF++/real", "FF++/fake"),
    ],
)
def test_dfd_reads_the_same_in_every_packaging(tmp_path, reals, fakes):
    touch(tmp_path, f"{reals}/01__meeting_serious.mp4", f"{fakes}/{SWAP}.mp4")
    touch(tmp_path, f"{fakes}/01_02__meeting_serious__0ZZZ1111.mp4")
    assert recognise(tmp_path) == "dfd"
    real = "actors/01__meeting_serious"
    assert rows(tmp_path, "label", "source_id", "group") == {
        real: ("real", None, real),
        f"DeepFakeDetection/{SWAP}": ("fake", real, real),
        "DeepFakeDetection/01_02__meeting_serious__0ZZZ1111": ("fake", real, real),
    }


def test_a_fake_without_a_mask_does_not_cost_later_ones_theirs(tmp_path):
    later = "03_04__hugging_happy__AAAA0000"
    touch(tmp_path, *(FAKES.format("DeepFakeDetection", "c23", name) for name in (SWAP, later)))
    touch(tmp_path, mask := FAKES.format("DeepFakeDetection", "masks", later))
    assert mask_names(tmp_path) == {f"DeepFakeDetection/c23/{later}": mask}


def test_own_fakes_under_the_real_clips_names_are_not_taken_for_reals(tmp_path):
    touch(tmp_path, "real/01__meeting_serious.mp4", "fake/01__meeting_serious.mp4")
    assert rows(tmp_path, "label")["fake/01__meeting_serious"] == "fake"


@pytest.mark.parametrize("seed", [0, 1])
def test_no_dfd_actor_is_in_two_splits(tmp_path, seed):
    actors = [f"{number:02}" for number in range(1, 29)]
    touch(tmp_path, *(ACTOR.format(f"{actor}__talk") for actor in actors))
    swaps = [f"{a}_{b}__talk__AAAA0000" for a in actors for b in actors if a != b]
    touch(tmp_path, *(FAKES.format("DeepFakeDetection", "c23", name) for name in swaps))
    split = rows(tmp_path, "split", seed=seed)
    home = {actor: split[f"actors/c23/{actor}__talk"] for actor in actors}
    assert [list(home.values()).count(name) for name in ("train", "val", "test")] == [18, 4, 6]
    for name in swaps:
        target, donor = home[name[:2]], home[name[3:5]]
        assert split[f"DeepFakeDetection/c23/{name}"] == (target if target == donor else None)
