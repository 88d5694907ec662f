import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osnbench.core.sampling import Sampling


def clips_of(sampling, times, channel_times=None):
    return sampling.frames(
        sampling.start_times(times), times if channel_times is None else channel_times
    )


def test_frames32_spreads_over_the_whole_video():
    frames = np.ravel(clips_of(Sampling.named("frames32"), np.arange(322) / 30))

    assert np.abs(frames - np.arange(5, 320, 10)).max() <= 1


def test_every_channel_sees_the_same_moments():
    original, converted = np.arange(250) / 25, np.arange(300) / 30
    sampling = Sampling.named("clips4x8")

    for own, other in zip(
        clips_of(sampling, original), clips_of(sampling, original, converted), strict=True
    ):
        assert abs(original[own[0]] - converted[other[0]]) <= 1 / 60 + 1e-9


@given(
    st.builds(Sampling, st.integers(1, 8), st.integers(1, 8), st.integers(1, 3)),
    st.lists(st.sampled_from([0.01, 0.04, 0.5]), min_size=1, max_size=200),
)
def test_clips_lie_inside_the_video_and_share_no_frame(sampling, gaps):
    times = np.cumsum(gaps) - gaps[0]
    span = (sampling.length - 1) * sampling.stride + 1

    clips = clips_of(sampling, times)

    frames = [frame for clip in clips for frame in clip]
    assert frames == sorted(set(frames))
    assert frames[0] >= 0 and frames[-1] < len(times)
    assert len(clips) == min(sampling.clips, max((len(times) - 1) // span, 1))
    if len(times) > span:
        assert all(clip == list(range(clip[0], clip[0] + span, sampling.stride)) for clip in clips)
        assert frames[-1] < len(times) - 1


@pytest.mark.parametrize("name", ["clips0x8", "frames", "4x8", "frames5000"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match=name):
        Sampling.named(name)
