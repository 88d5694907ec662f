import pytest
from helpers.trees import mask_names, rows, touch

CLIP = "train_00000000"


@pytest.mark.parametrize("level", ["", "videos/"])
@pytest.mark.parametrize("ending", ["_mask", ""])
def test_target_is_the_fake_and_pairs_go_by_name_within_a_split(tmp_path, level, ending):
    for split in ("train", "val"):
        touch(tmp_path, *(f"v1/{side}/{split}/{level}{CLIP}.mp4" for side in ("source", "target")))
    touch(tmp_path, mask := f"v1/target_mask/val/{level}{CLIP}{ending}.mp4")
    assert rows(tmp_path, "label", "split", "source_id", "group") == {
        f"source/train/{CLIP}": ("real", "train", None, f"train/{CLIP}"),
        f"source/val/{CLIP}": ("real", "val", None, f"val/{CLIP}"),
        f"target/train/{CLIP}": ("fake", "train", f"source/train/{CLIP}", f"train/{CLIP}"),
        f"target/val/{CLIP}": ("fake", "val", f"source/val/{CLIP}", f"val/{CLIP}"),
    }
    assert mask_names(tmp_path) == {f"target/val/{CLIP}": mask}


@pytest.mark.parametrize("level", ["", "test/"])
def test_the_separate_test_download_joins_however_it_is_nested(tmp_path, level):
    touch(tmp_path, f"FFIW10K-v1-release/source/train/{CLIP}.mp4")
    assert rows(tmp_path, "split", val_share=0.5, test_share=0.5) == {
        f"source/train/{CLIP}": "train"
    }
    download = tmp_path / "FFIW10K-v1-release-test/FFIW10K-v1-release-test"
    touch(download, f"target/{level}{CLIP}.mp4", f"target_mask/{level}{CLIP}_mask.mp4")
    assert rows(tmp_path, "split", "mask_kind") == {
        f"source/train/{CLIP}": ("train", None),
        f"target/test/{CLIP}": ("test", "official"),
    }
    assert rows(download, "split") == {f"target/test/{CLIP}": "test"}
