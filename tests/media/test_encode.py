import numpy as np
import pytest
from helpers.ffmpeg_oracle import ffmpeg, pattern, psnr, shown_by_ffmpeg, streams

from osnbench.core.errors import VideoError
from osnbench.media.audio import read_audio
from osnbench.media.decode import read_frames
from osnbench.media.encode import VideoWriter

pytestmark = pytest.mark.usefixtures("ffmpeg_command")


def write(path, images, **options):
    with VideoWriter(path, 30000 / 1001, **options) as writer:
        for image in images:
            writer.write(image)
    return path


@pytest.mark.parametrize("shape", [(48, 64), (47, 65)])
def test_lossless_grey_is_exact(tmp_path, shape):
    images = np.random.default_rng(0).integers(0, 256, (4, *shape), np.uint8)
    path = write(tmp_path / "mask.mp4", images, lossless=True)
    decoded = np.array([frame.rgb() for frame in read_frames(path)])
    np.testing.assert_array_equal(decoded, images[..., None].repeat(3, 3))


def test_colour_and_rate_survive_and_bytes_repeat(tmp_path):
    images, _ = shown_by_ffmpeg(pattern(tmp_path / "source.mp4", sound=True))
    paths = [write(tmp_path / f"{n}.mp4", images, audio_from=tmp_path / "source.mp4") for n in "ab"]
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert psnr(shown_by_ffmpeg(paths[0])[0], images) > 34
    video, audio = (streams(paths[0])[kind] for kind in ("video", "audio"))
    assert (video["avg_frame_rate"], video["nb_frames"]) == ("30000/1001", "25")
    assert float(audio["duration"]) == pytest.approx(float(video["duration"]), abs=0.03)


def test_a_constant_bitrate_does_not_follow_the_content(tmp_path):
    busy, _ = shown_by_ffmpeg(pattern(tmp_path / "source.mp4", seconds=4))
    for images in (busy, np.zeros_like(busy)):
        path = write(tmp_path / "video.mp4", images, bitrate_kbps=100)
        assert int(streams(path)["video"]["bit_rate"]) == pytest.approx(100_000, rel=0.08)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "video.mp4").write_text("old")
    with pytest.raises(ValueError, match="follows frames of"):
        write(tmp_path / "video.mp4", [np.zeros((32, n), np.uint8) for n in (32, 32, 48)])
    with pytest.raises(VideoError, match="no frames"):
        write(tmp_path / "video.mp4", [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("video_delay", "sound_delay"), [(0, 0), (0.4, 0), (0, 0.3)])
def test_sound_is_on_the_clock_of_the_frames(tmp_path, video_delay, sound_delay):
    ffmpeg(
        f"-itsoffset {video_delay} -f lavfi -i testsrc2=s=64x64:d=2",
        f"-itsoffset {sound_delay} -f lavfi -i sine=d=1,adelay=1000",
        "-c:a pcm_s16le -fps_mode passthrough",
        tmp_path / "video.mkv",
    )
    onset_s = np.argmax(np.abs(read_audio(tmp_path / "video.mkv", 8000)) > 0.05) / 8000
    assert onset_s == pytest.approx(1 + sound_delay - video_delay, abs=0.005)


def test_a_silent_film_has_no_samples(tmp_path):
    assert read_audio(pattern(tmp_path / "video.mp4"), 8000) is None
