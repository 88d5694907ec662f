import numpy as np
import pytest
from helpers.ffmpeg_oracle import number_in, numbered, shown_by_ffmpeg

from osnbench.media.timing import frames_shown


@pytest.mark.parametrize(("before", "after"), [(25, 30), (60, 30), (30, 24), (15, 30), (24, 60)])
def test_the_rule_is_that_of_ffmpegs_fps_filter(tmp_path, ffmpeg_command, before, after):
    path = numbered(tmp_path / "video.mp4", 79, before)
    expected = [number_in(image) for image in shown_by_ffmpeg(path, f"fps={after}")[0]]
    shown = frames_shown(np.arange(79) / before, np.arange(len(expected) + 2) / after, 1 / after)
    assert shown.tolist() == [*expected, -1, -1]
