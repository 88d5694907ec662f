"""The rules that can be read off the pairs without encoding anything.

Each takes the simplest rule that explains the pairs. A value that another rule explains just as
well is marked as assumed.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from statistics import median, mode
from typing import Any, TypeVar

import numpy as np

from osnbench.media.probe import VideoInfo
from osnbench.transforms.calibration.pairing import Pair
from osnbench.transforms.calibration.x264_settings import preset_of, x264_settings
from osnbench.transforms.channels.profile import (
    AAC_SAMPLE_RATES,
    Audio,
    Codec,
    FrameRate,
    Keyframes,
    Section,
    Size,
)

Rule = TypeVar("Rule", bound=Section)

# x264 writes a number such as 999999 where the platform places keyframes itself.
_NO_KEYFRAME_LIMIT = 100_000
# Two rules that treat all of these alike count as one.
_COMMON_SIZES = ((1920, 1080), (1080, 1920), (1440, 1080), (1080, 1080), (1920, 804))
_COMMON_RATES = tuple(map(Fraction, (15, 24, 25, 30, 60)))


def fit_size(pairs: Sequence[Pair]) -> Size:
    sizes = {(_size(pair.sent.info), _size(pair.received.info)) for pair in pairs}
    scaled = [after for before, after in sizes if abs(after[0] - before[0]) > 1]
    scaled = [size for size in scaled if min(size) >= 16]
    enlarged = any(after[0] > before[0] + 16 for before, after in sizes)

    def caps(side: Callable[[tuple[int, int]], int]) -> list[int | None]:
        # A cap is the largest value that its side reaches, but for rounding and stray files.
        return [None, *sorted({side(size) for size in scaled}, reverse=True)[:3]]

    limits: list[dict[str, Any]] = [
        *({"short_side": s, "long_side": n} for n, s in product(caps(max), caps(min))),
        *(
            {"width": w, "height": h}
            for w, h in product(caps(lambda s: s[0]), caps(lambda s: s[1]))
        ),
    ]
    # Rules that hold in either orientation come first, and then those with fewer caps.
    limits.sort(key=lambda limit: ("width" in limit, sum(map(bool, limit.values()))))
    candidates = [
        Size.model_validate(limit | {"multiple": multiple, "rounding": way, "enlarge": enlarged})
        for limit, multiple, way in product(limits, (2, 4, 8, 16), ("nearest", "down"))
    ]
    best = _best(
        candidates, lambda rule: sum(np.abs(np.subtract(rule.of(*a), b)).sum() for a, b in sizes)
    )
    exact = sum(best[0].of(*_size(p.sent.info)) == _size(p.received.info) for p in pairs)
    largest = max((before for before, _ in sizes), key=min)
    evidence = f"Exact for {exact} of {len(pairs)} pairs, sent at up to {largest[0]}x{largest[1]}."
    return _with_evidence(best, evidence, lambda rule: [rule.of(*size) for size in _COMMON_SIZES])


def fit_frame_rate(pairs: Sequence[Pair]) -> FrameRate:
    rates = [(pair.sent.info.rate, pair.received.info.fps) for pair in pairs]
    seen = sorted({round(after, digits) for _, after in rates for digits in (0, 3)})
    seen = [fps for fps in seen if 1 <= fps <= 240]
    candidates = [FrameRate(), *(FrameRate(max=fps) for fps in seen)]
    candidates += [FrameRate(fixed=fps) for fps in seen]

    def error(rule: FrameRate) -> float:
        errors = (abs(float(rule.of(before) or before) / after - 1) for before, after in rates)
        # Under half of the step from 29.97 to 30 is measuring noise.
        return sum(error for error in errors if error > 0.0005)

    best = _best(candidates, error)
    sent = ", ".join(f"{fps:.4g}" for fps in sorted({float(before) for before, _ in rates}))
    rule = _with_evidence(
        best,
        f"Pairs sent at {sent} fps.",
        lambda rule: [rule.of(rate) or rate for rate in _COMMON_RATES],
    )
    converted = [
        p.received for p in pairs if rule.of(p.sent.info.rate) not in (None, p.sent.info.rate)
    ]
    mixed = [video.mixed_share for video in converted if video.probe_id is not None]
    if mixed and max(mixed) > 0.2:
        return rule.model_copy(update={"method": "blend"})
    unseen = ("method",) if converted and not mixed else ()
    return rule.model_copy(update={"assumed": (*rule.assumed, *unseen)})


def fit_keyframes(pairs: Sequence[Pair], frame_rate: FrameRate) -> Keyframes:
    videos = [pair.received.info for pair in pairs]
    gaps = {video: np.diff(video.keyframes) for video in videos}
    written = _written_keyframe_limits(gaps)
    limits = written or {v: v.max_keyframe_interval for v in videos if v.max_keyframe_interval}
    # The stretch after the last keyframe is only a lower bound.
    tails = {video: video.n_frames - int(video.keyframes.max(initial=0)) for video in videos}
    bounds = [*limits.items(), *tails.items()]
    candidates = [Keyframes(frames=max(frames for _, frames in bounds))]
    seconds = {round(frames / video.fps, 2) for video, frames in limits.items()}
    candidates += [Keyframes(seconds=value) for value in sorted(seconds) if value]

    def error(rule: Keyframes) -> float:
        too_long = sum(frames > rule.interval(video.rate) + 1 for video, frames in bounds)
        return len(bounds) * too_long + sum(n != rule.interval(v.rate) for v, n in limits.items())

    best = _best(candidates, error)
    if not any(frames == best[0].interval(video.rate) for video, frames in limits.items()):
        return Keyframes(frames=max(best[0].frames or 0, 250), scene_cuts=bool(limits))

    def effect(rule: Keyframes) -> list[int]:
        return [rule.interval(frame_rate.of(rate) or rate) for rate in _COMMON_RATES]

    if written:
        cuts = x264_settings(videos)[0].get("scenecut", "0") != "0"
        rule = _with_evidence(best, "The settings that x264 wrote into the received files.", effect)
        return rule.model_copy(update={"scene_cuts": cuts})
    cuts = any((gap < best[0].interval(video.rate) - 1).any() for video, gap in gaps.items())
    rule = _with_evidence(best, f"The keyframes of {len(limits)} received files.", effect)
    # Videos without a cut cannot show what the platform does at one.
    assumed = (*rule.assumed, *(() if cuts else ("scene_cuts",)))
    return rule.model_copy(update={"scene_cuts": cuts, "assumed": assumed})


def _written_keyframe_limits(gaps: dict[VideoInfo, np.ndarray]) -> dict[VideoInfo, int]:
    """x264's own limits, unless the platform evidently forced keyframes more often."""
    settings = zip(gaps, x264_settings(list(gaps)), strict=False)
    limits = {video: int(each["keyint"]) for video, each in settings if each["keyint"].isdigit()}
    if len(limits) < len(gaps) or max(limits.values()) > _NO_KEYFRAME_LIMIT:
        return {}
    early = [gap for video in gaps for gap in gaps[video] if gap < limits[video]]
    early_s = [gap / video.fps for video in gaps for gap in gaps[video] if gap < limits[video]]
    forced = len(early) > 1 and (np.ptp(early) <= 1 or np.ptp(early_s) < 0.07)
    return {} if forced else limits


def fit_codec(pairs: Sequence[Pair]) -> Codec:
    videos = [pair.received.info for pair in pairs]
    name = mode(video.codec for video in videos)
    if name not in ("h264", "hevc", "vp9", "av1"):
        return Codec()
    values: dict[str, Any] = {"name": name, "evidence": "The received files' streams."}
    if name != "h264":
        return Codec.model_validate(values)
    profile = mode(video.codec_profile or "" for video in videos).lower()
    values["profile"] = next((each for each in ("baseline", "main") if each in profile), "high")
    if settings := x264_settings(videos):
        values["preset"] = mode(map(preset_of, settings))
        values["b_frames"] = mode(int(each.get("bframes", 0)) for each in settings)
        values["psy"] = settings[0].get("psy") != "0"
        values["aq_mode"] = int(settings[0]["aq"][0])
    else:
        values["b_frames"] = None if any(video.has_b_frames for video in videos) else 0
        values["assumed"] = ("preset", "psy", "aq_mode")
    if values["profile"] == "baseline":
        del values["b_frames"]
    return Codec.parse(values, "the received files' codec")


def fit_audio(pairs: Sequence[Pair]) -> Audio:
    sounds = [pair.received.info.audio for pair in pairs if pair.received.info.audio]
    rates = [sound.bitrate_kbps for sound in sounds if sound.bitrate_kbps]
    if not sounds:
        return Audio()
    values: dict[str, Any] = {"evidence": f"The sound of {len(sounds)} received files."}
    if rates:
        values["kbps"] = int(np.clip(8 * round(median(rates) / 8), 8, 512))
    else:
        values["assumed"] = ("kbps",)
    for name, allowed in (("sample_rate", AAC_SAMPLE_RATES), ("channels", (1, 2))):
        seen = {getattr(sound, name) for sound in sounds}
        if len(seen) == 1 and seen <= set(allowed):
            values[name] = seen.pop()
    return Audio.model_validate(values)


def _size(info: VideoInfo) -> tuple[int, int]:
    return info.width, info.height


def _best(candidates: Iterable[Rule], error: Callable[[Rule], float]) -> list[Rule]:
    """All that share the least error, in their given order."""
    errors = {rule: error(rule) for rule in candidates}
    least = min(errors.values())
    return [rule for rule, value in errors.items() if value <= least + 1e-9]


def _with_evidence(best: list[Rule], evidence: str, effect: Callable[[Rule], object]) -> Rule:
    """The first rule. A value of its is assumed where a rival with another `effect` lacks it."""
    chosen = best[0].values()
    rivals = [rule.values() for rule in best if effect(rule) != effect(best[0])]
    keys = best[0].values(exclude_defaults=True) or chosen
    assumed = tuple(key for key in keys if any(rival[key] != chosen[key] for rival in rivals))
    return best[0].model_copy(update={"evidence": evidence, "assumed": assumed})
