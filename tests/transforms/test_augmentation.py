from dataclasses import replace

import numpy as np
import pytest
from helpers.baselines import face_landmarks
from hypothesis import given
from hypothesis import strategies as st

from osnbench.transforms.augmentation import (
    Sample,
    affine,
    blur,
    colour,
    compress,
    fakeness_map,
    flip,
    noise,
)
from osnbench.transforms.motion import anchor_mesh_motion

SIZE, NOSE = 96, 30


def sample():
    """Two equal frames with a spot on the nose, of a face that moves right and down."""
    landmarks = face_landmarks(SIZE) + np.float32([5, 0])
    y, x = np.indices((SIZE, SIZE))
    spot = np.exp(-((x - landmarks[NOSE, 0]) ** 2 + (y - landmarks[NOSE, 1]) ** 2) / 18)
    image = (spot[..., None] * [250, 150, 50]).astype(np.uint8)
    motion = anchor_mesh_motion(landmarks, landmarks + np.array([2, 1]), SIZE)
    arrays = [np.stack([each] * 2) for each in (image, landmarks, spot.astype("f4"), motion)]
    for array in arrays:
        array.flags.writeable = False
    return Sample(*arrays[:2], 1.0, *arrays[2:])


def centre(picture):
    return (np.indices(picture.shape)[::-1] * picture).sum((1, 2)) / picture.sum()


@pytest.mark.parametrize("part", [flip, affine])
@given(seed=st.integers(0, 1000))
def test_masks_landmarks_and_motion_follow_the_pixels(part, seed):
    def moved(given):
        return part.apply(given, part.Options(probability=1), np.random.default_rng(seed))

    before = sample()
    after = moved(before)
    nose = after.landmarks[0, NOSE]
    np.testing.assert_allclose(centre(after.images[0, ..., 0]), nose, atol=0.1)
    np.testing.assert_allclose(centre(after.masks[0]), nose, atol=0.1)
    following = moved(replace(before, landmarks=before.landmarks + np.float32([2, 1])))
    x, y = nose.round().astype(int)
    np.testing.assert_allclose(
        after.motion[0, y, x], nose - following.landmarks[0, NOSE], atol=0.01
    )
    assert after.landmarks[0, 0, 0] < after.landmarks[0, 16, 0]


@pytest.mark.parametrize(
    ("part", "options"),
    [
        (colour, {"gamma": 0.5}),
        (blur, {"sigma": 3}),
        (blur, {"sigma": 3, "sharpen": 1}),
        (noise, {}),
        (compress, {"min_scale": 0.5}),
        (compress, {"codecs": ["webp"]}),
    ],
)
def test_the_others_change_only_pixels_and_draw_once_a_clip(part, options):
    before, rng = sample(), np.random.default_rng(0)
    assert part.apply(before, part.Options(probability=0), rng) is before
    after = part.apply(before, part.Options(probability=1, **options), rng)
    assert after.images.dtype == np.uint8 and (after.images != before.images).any()
    assert np.array_equal(*after.images) == (part is not noise)
    assert after.masks is before.masks and after.landmarks is before.landmarks
    red, green, blue = after.images[0][before.masks[0] > 0.8].mean(0)
    assert red > green > blue


def test_the_fakeness_map_is_the_mask_shaded_by_the_difference():
    real, masks = np.full((1, 64, 64, 3), 100, np.uint8), np.ones((1, 64, 64), np.float32)
    fake = real.copy()
    fake[:, :, :32, 0], fake[:, :, 32:, 2], masks[:, :8] = 97, 160, 0
    given = Sample(fake, np.zeros((1, 68, 2)), 1.0, masks)
    assert fakeness_map.apply(given, fakeness_map.Options(), None) is given
    shaded = fakeness_map.apply(
        replace(given, aligned_real=lambda: real), fakeness_map.Options(), None
    )
    np.testing.assert_allclose(shaded.masks[0, [30, 30, 2], [10, 50, 50]], [0.5, 1, 0], atol=1e-5)
