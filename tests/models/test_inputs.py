import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from osnbench.models.inputs import METADATA, detector_clips
from osnbench.models.protocol import InputSpec

RATE = 8000


@pytest.fixture(scope="module")
def videos(ffmpeg_command, tmp_path_factory):
    """Two seconds, with and without a sound whose level is a quarter of the time."""
    folder = tmp_path_factory.mktemp("inputs")
    picture = [ffmpeg_command, "-v", "error", "-f", "lavfi", "-i", "testsrc=s=64x48:r=10:d=2"]
    sound = ["-f", "lavfi", "-i", f"aevalsrc=t/4:s={RATE}:d=2", "-c:a", "pcm_f32le"]
    subprocess.run([*picture, *sound, "-g", "5", folder / "sound.mkv"], check=True)
    subprocess.run([*picture, folder / "silent.mkv"], check=True)
    return folder


def clip_at(time_s, video, **spec):
    unused = ["images", "landmarks", "next_landmarks", "next_times_s", "motion", "has_motion"]
    face = SimpleNamespace(times_s=time_s + np.array([-0.1, 0, 0.1]), **dict.fromkeys(unused))
    return detector_clips([face], InputSpec(**spec), video)[0]


@pytest.mark.parametrize(("middle_s", "start_s"), [(1.2, 0.95), (0.1, 0), (1.9, 1.5)])
def test_audio_is_the_window_around_the_clip_kept_inside_the_track(videos, middle_s, start_s):
    audio = clip_at(middle_s, videos / "sound.mkv", audio_rate=RATE, audio_s=0.5).audio
    np.testing.assert_allclose(4 * audio, start_s + np.arange(RATE // 2) / RATE, atol=2e-3)


def test_a_short_track_is_padded_and_a_missing_one_is_none(videos):
    audio = clip_at(1, videos / "sound.mkv", audio_rate=RATE, audio_s=3).audio
    assert len(audio) == 3 * RATE
    assert audio[2 * RATE - 50] > 0.4
    assert not audio[2 * RATE :].any()
    assert clip_at(1, videos / "silent.mkv", audio_rate=RATE).audio is None


def test_metadata_describes_the_file(videos):
    values = clip_at(1, videos / "sound.mkv", metadata=True).metadata
    found = dict(zip(METADATA, values, strict=True))
    logged = ["width", "height", "frame_rate", "duration", "keyframe_interval"]
    np.testing.assert_allclose([np.exp(found[name]) for name in logged], [64, 48, 10, 2, 5], 1e-4)
    assert found["has_audio"] == 1
    assert np.isfinite(values).all()
