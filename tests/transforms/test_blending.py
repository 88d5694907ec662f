import numpy as np
from helpers.scenes import acted
from hypothesis import given
from hypothesis import strategies as st

from osnbench.transforms.blending import SelfBlend

blends = st.integers(0, 2**32 - 1).map(lambda seed: SelfBlend.draw(np.random.default_rng(seed)))


def portrait():
    image, faces = next(acted(places=(0.5,)))
    return image, faces[0]


@given(blends)
def test_the_mask_is_exactly_where_the_face_changes(blend):
    image, landmarks = portrait()

    forged, mask = blend.apply(image, landmarks)

    changed = (forged != image).any(axis=2)
    assert not changed[~mask].any()
    assert changed[mask].mean() > 0.8
    assert mask[tuple(landmarks[51, ::-1].astype(int))]


@given(blends, st.integers(-300, 300))
def test_one_forgery_moves_with_the_face_even_out_of_the_frame(blend, shift):
    image, landmarks = portrait()
    wide = np.pad(image, [(0, 0), (300, 300), (0, 0)])
    window = np.s_[:, 300 + shift : 300 + shift + image.shape[1]]

    _, whole = blend.apply(wide, landmarks + np.array([300, 0]))
    _, moved = blend.apply(np.ascontiguousarray(wide[window]), landmarks - (shift, 0))

    assert (moved != whole[window]).sum() <= 0.02 * whole.sum()
