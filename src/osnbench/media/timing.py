"""Which frame of one stream is on screen at the times of another."""

import numpy as np

# Times are rounded fractions; without this margin an exact tie could fall either way.
_TIE_S = 1e-7


def frames_shown(source_times: np.ndarray, times: np.ndarray, period_s: float) -> np.ndarray:
    """The source frame that a stream with this frame period shows at each time.

    This is the rule of ffmpeg's fps filter: the last frame that starts before t + period / 2.
    Past the source's end the index is -1.
    """
    limits = np.asarray(times) + period_s / 2 - _TIE_S
    indices = np.searchsorted(source_times, limits) - 1
    return np.where(limits > end_time(source_times, period_s), -1, indices)


def end_time(times: np.ndarray, lone_frame_s: float) -> float:
    """When the last frame leaves the screen, if it lasts as long as a typical one."""
    gaps = np.diff(times)
    return float(times[-1] + (np.median(gaps) if len(gaps) else lone_frame_s))
