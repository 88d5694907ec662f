"""The settings that x264 writes into a stream, for platforms that leave them there."""

from collections.abc import Sequence

from osnbench.media.probe import VideoInfo

# Each preset has its own level of subpixel refinement.
_PRESETS = {0: "ultrafast", 1: "superfast", 2: "veryfast", 4: "faster", 6: "fast", 7: "medium"}
_PRESETS |= {8: "slow", 9: "slower"}


def x264_settings(videos: Sequence[VideoInfo]) -> list[dict[str, str]]:
    """One dictionary for each video, or none at all unless every video has them."""
    found = []
    for video in videos:
        header, _, options = (video.encoder_settings or "").partition("options: ")
        settings = dict(option.split("=", 1) for option in options.split() if "=" in option)
        if not header.startswith("x264") or not {"subme", "keyint", "rc", "aq"} <= set(settings):
            return []
        found.append(settings)
    return found


def preset_of(settings: dict[str, str]) -> str:
    return _PRESETS[max(level for level in _PRESETS if level <= int(settings["subme"]))]


def rates_of(settings: dict[str, str]) -> dict[str, float]:
    """In the terms of a profile's `rate_control`."""
    names = {"crf": "crf", "bitrate": "kbps", "vbv_maxrate": "max_kbps"}
    names["vbv_bufsize"] = "buffer_kbit"
    return {ours: float(settings[theirs]) for theirs, ours in names.items() if theirs in settings}
