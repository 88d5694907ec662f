import numpy as np
import pandas as pd
import pytest
from helpers import osnbench
from helpers.scenes import write_frames, write_scene

from osnbench.core.errors import OsnbenchError
from osnbench.datasets.forge import forge
from osnbench.media.decode import read_frames
from osnbench.media.probe import probe


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forge")
    write_scene(folder / "videos/two people.mp4", n_frames=40)
    write_frames(folder / "videos/nested/wall.mp4", np.full((4, 90, 160, 3), 99, np.uint8))
    (folder / "videos/empty.mp4").touch()
    done = osnbench("forge", folder / "videos", "--out", folder / "set", "--jobs", 1)
    assert "nested_wall: no face found" in done.stderr
    assert "Forged 1 of 3" in done.stdout
    return folder


def pictures(folder, part):
    frames = read_frames(folder / "set" / part / "two people.mp4")
    return np.array([frame.rgb() for frame in frames], int)


def test_one_face_is_forged_throughout_and_the_other_is_untouched(folder):
    masks = pictures(folder, "masks")[..., 0]
    difference = np.abs(pictures(folder, "fake") - pictures(folder, "real")).max(axis=3)

    assert set(np.unique(masks)) == {0, 255}
    sides = {(mask[:, :224].any(), mask[:, 224:].any()) for mask in masks}
    assert sides in ({(True, False)}, {(False, True)})
    areas = (masks > 0).sum(axis=(1, 2))
    assert np.abs(np.diff(areas)).max() < 0.06 * areas.mean()
    assert difference[masks > 0].mean() > 4 * difference[masks == 0].mean()


def test_both_classes_are_encoded_alike(folder):
    real, fake = (probe(folder / "set" / part / "two people.mp4") for part in ("real", "fake"))

    assert real.encoder_settings == fake.encoder_settings is not None
    assert (real.fps, real.n_frames) == (fake.fps, fake.n_frames) == (25, 40)


def test_the_result_is_a_dataset_with_exact_masks(folder):
    osnbench("index", folder / "set", "--out", folder / "manifest.parquet")

    rows = pd.read_parquet(folder / "manifest.parquet").set_index("label")
    assert sorted(rows.index) == ["fake", "real"]
    assert rows.loc["fake", "mask_kind"] == "exact"
    assert rows.loc["fake", "source_id"] == rows.loc["real", "video_id"]


def test_a_second_run_keeps_what_is_finished(folder):
    fake = folder / "set/fake/two people.mp4"
    written = fake.stat().st_mtime_ns

    assert forge(folder / "videos", folder / "set", jobs=1)["two people"] == "ok"
    assert fake.stat().st_mtime_ns == written


@pytest.mark.parametrize(("out", "message"), [("videos/out", "inside"), (".", "did not write")])
def test_it_never_writes_among_other_files(folder, out, message):
    with pytest.raises(OsnbenchError, match=message):
        forge(folder / "videos", folder / out)


def test_a_folder_with_fakes_is_refused(folder, tmp_path):
    with pytest.raises(OsnbenchError, match="would be labelled real"):
        forge(folder / "set", tmp_path)
