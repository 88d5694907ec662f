"""Sampling protocols: which moments of a video are looked at."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

DEFAULT_PROTOCOL = "clips4x8"
MAX_FRAMES = 1024

_COUNT = r"([1-9]\d*)"


@dataclass(frozen=True)
class Sampling:
    clips: int
    length: int
    stride: int = 1

    @classmethod
    def named(cls, name: str) -> "Sampling":
        if match := re.fullmatch(f"frames{_COUNT}", name):
            sampling = cls(int(match[1]), 1)
        elif match := re.fullmatch(f"clips{_COUNT}x{_COUNT}(?:s{_COUNT})?", name):
            sampling = cls(int(match[1]), int(match[2]), int(match[3] or 1))
        else:
            raise ValueError(
                f"unknown protocol {name!r}; expected clips<count>x<length>[s<stride>] or "
                "frames<count>, such as clips4x8 or frames32"
            )
        if sampling.frame_budget > MAX_FRAMES:
            raise ValueError(f"protocol {name!r} samples more than {MAX_FRAMES} frames a video")
        return sampling

    @property
    def frame_budget(self) -> int:
        return self.clips * self.length

    def start_times(self, frame_times: np.ndarray) -> np.ndarray:
        """When each clip starts, given the untransmitted video's frame times.

        Clips sit in the middle of equal parts of the video. A short video gives fewer clips
        rather than the same frames twice.
        """
        span = (self.length - 1) * self.stride + 1
        # The last frame has no successor to measure motion against.
        usable = max(len(frame_times) - 1, 1)
        count = int(np.clip(usable // span, 1, self.clips))
        middles = (np.arange(count) + 0.5) / count * frame_times[usable - 1]
        starts = np.searchsorted(frame_times, middles) - span // 2
        # Uneven frame rates can bunch the clips; push them apart, then back inside the video.
        offsets = span * np.arange(count)
        slack = np.clip(np.maximum.accumulate(starts - offsets), 0, max(usable - span * count, 0))
        return frame_times[slack + offsets]

    def frames(self, start_times: np.ndarray, frame_times: np.ndarray) -> list[list[int]]:
        """Each clip's frame indices in one channel, from the frame nearest its start time."""
        last_start = max(len(frame_times) - 2 - (self.length - 1) * self.stride, 0)
        starts = np.abs(frame_times - start_times[:, None]).argmin(axis=1).clip(max=last_start)
        return [
            list(range(start, len(frame_times), self.stride)[: self.length])
            for start in dict.fromkeys(starts.tolist())
        ]


def _checked(name: str) -> str:
    Sampling.named(name)
    return name


ProtocolName = Annotated[str, AfterValidator(_checked)]
