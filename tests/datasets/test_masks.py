import cv2
import numpy as np
import pytest
from helpers.scenes import acted, iou, write_forged, write_frames
from hypothesis import given
from hypothesis import strategies as st

from osnbench.core.errors import VideoError
from osnbench.datasets.masks.derived import derive_masks
from osnbench.datasets.masks.frame_mask import FrameMask
from osnbench.datasets.masks.mask_video import binarise, read_masks
from osnbench.media.decode import FrameReader, read_frames
from osnbench.media.probe import probe
from osnbench.transforms.faces.finder import shared_finder
from osnbench.transforms.images import resize


def stepping_square(count, width=128, height=64, level=255):
    """Frame n has a square whose left edge is at n/32 of the width."""
    for number in range(count):
        frame = np.zeros((height, width), np.uint8)
        left = number * width // 32
        frame[height // 4 : height // 2, left : left + width // 8] = level
        yield frame


def masks_for(tmp_path, mask_frames, mask_fps, n_frames=24, size=(128, 64)):
    video = write_frames(tmp_path / "v.mp4", np.zeros((n_frames, *size[::-1], 3), np.uint8), 30)
    mask = write_frames(tmp_path / "m.mp4", mask_frames, mask_fps, lossless=True)
    return read_masks(mask, probe(video), range(n_frames))


def shown(masks):
    return {frame: mask.box[0] // 4 for frame, mask in masks.items()}


def test_a_mask_at_another_frame_rate_is_matched_by_time(tmp_path):
    masks = masks_for(tmp_path, stepping_square(20), 25)

    # From 25 to 30 fps, ffmpeg shows every fifth frame twice, beginning with frame 2.
    assert list(shown(masks).values())[:12] == [0, 1, 2, 2, 3, 4, 5, 6, 7, 7, 8, 9]
    assert shown(masks)[23] == 19


def test_as_many_frames_are_matched_one_to_one(tmp_path):
    assert shown(masks_for(tmp_path, stepping_square(24), 25)) == {n: n for n in range(24)}


def test_past_a_short_mask_the_truth_is_unknown_not_empty(tmp_path):
    assert shown(masks_for(tmp_path, stepping_square(6), 30)) == {n: n for n in range(6)}


@pytest.mark.parametrize(
    ("width", "height", "level"), [(256, 128, 255), (64, 32, 255), (128, 64, 30)]
)
def test_other_sizes_and_grey_masks_give_the_same_truth(tmp_path, width, height, level):
    masks = masks_for(tmp_path, stepping_square(24, width, height, level), 30)

    assert iou(masks[10].full(), list(stepping_square(11))[10] > 0) > 0.97


def test_a_frame_cut_to_a_multiple_of_32_takes_the_middle_of_its_mask(tmp_path):
    wide = [np.pad(frame, [(0, 0), (11, 11)]) for frame in stepping_square(24)]

    assert masks_for(tmp_path, wide, 30)[20].box == (80, 16, 96, 32)


def test_a_published_shaded_mask_has_no_holes(samples):
    picture = cv2.imread(str(samples / "mask-stills" / "ex_neuraltextures_mask.png"))

    mask = binarise(picture)

    hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    assert mask.sum() > 0.93 * cv2.contourArea(hull)


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 24), (14, 14, 14), (0, 0, 0)])
def test_reading_only_the_lit_part_of_a_mask_changes_nothing(tmp_path, colour):
    pictures = [
        cv2.circle(np.zeros((64, 128, 3), np.uint8), centre, 13, colour, cv2.FILLED)
        for centre in [(0, 0), (50, 31), (125, 60)]
    ]

    for frame in read_frames(write_frames(tmp_path / "mask.mp4", pictures, 30)):
        mask = binarise(frame.pixels())
        np.testing.assert_array_equal(mask, binarise(frame.rgb()))
        assert mask.any() == any(colour)


@given(
    st.sampled_from([(192, 108), (102, 58), (128, 72), (64, 36), (384, 216), (200, 120)]),
    st.tuples(st.integers(0, 191), st.integers(0, 107)),
    st.integers(0, 40),
)
def test_a_mask_scales_as_its_whole_frame_would(size, centre, radius):
    whole = cv2.circle(np.zeros((108, 192), np.uint8), centre, radius, 1, cv2.FILLED).view(bool)

    scaled = FrameMask.of(whole).scaled(*size)

    np.testing.assert_array_equal(scaled.full(), resize(whole, *size))


def derived(fake, source, frames=(2, 3, 4, 8)):
    faces = {frame.index: shared_finder().find(frame.rgb()) for frame in read_frames(fake, frames)}
    return derive_masks(FrameReader(fake, probe(fake)), source, faces, frames)


@pytest.mark.parametrize("seed", range(4))
def test_derived_masks_agree_with_exact_ones_and_spare_the_other_face(tmp_path, seed):
    pair = write_forged(tmp_path, seed=seed)

    masks = derived(pair.fake, pair.real)

    exact = read_masks(pair.mask, probe(pair.fake), (2, 3, 4, 8))
    assert np.mean([iou(masks[frame].full(), exact[frame].full()) for frame in exact]) > 0.8


@pytest.mark.parametrize("offset", [1, 3, 20])
def test_a_source_out_of_step_is_refused(tmp_path, offset):
    pair = write_forged(tmp_path)
    frames = [frame for frame, _ in acted(n_frames=12 + offset)]

    with pytest.raises(VideoError, match="does not line up"):
        derived(pair.fake, write_frames(tmp_path / "late.mp4", frames[offset:]))


def test_another_scene_is_refused(tmp_path):
    pair, other = write_forged(tmp_path), write_forged(tmp_path, "b", seed=1)

    with pytest.raises(VideoError, match="does not line up"):
        derived(pair.fake, other.real)


def test_compression_alone_is_no_forgery(tmp_path):
    """As in DFDC's fakes with only the sound changed."""
    pair = write_forged(tmp_path)
    squeezed = write_frames(tmp_path / "again.mp4", (frame for frame, _ in acted()), crf=28)

    with pytest.raises(VideoError, match="no face differs"):
        derived(squeezed, pair.real)


def test_a_mask_one_frame_short_is_still_matched_one_to_one(tmp_path):
    squares = [frame for _ in range(3) for frame in stepping_square(20)]

    masks = masks_for(tmp_path, squares[:59], 25, n_frames=60)

    assert shown(masks) == {n: n % 20 for n in range(59)}


def test_a_mask_on_its_side_is_refused(tmp_path):
    with pytest.raises(VideoError, match="on its side"):
        masks_for(tmp_path, stepping_square(24, 64, 128), 30)
