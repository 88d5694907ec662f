"""From a decoded frame to the picture as displayed: upright, square pixels, SDR colour."""

from dataclasses import dataclass
from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import ColorTrc

from osnbench.core.errors import VideoError
from osnbench.media.filters import Filter, FilterChain

# The last two make swscale give the same pixels on every CPU.
SCALER_FLAGS = "bicubic+accurate_rnd+bitexact"

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_MATRIX_UNSPECIFIED, _MATRIX_BT470BG, _MATRIX_SMPTE170M = 2, 5, 6

# By the signs of the display matrix's upper left 2x2 block.
_TURNS: dict[tuple[int, ...], tuple[Filter, ...]] = {
    (1, 0, 0, 1): (),
    (-1, 0, 0, 1): (("hflip", ""),),
    (1, 0, 0, -1): (("vflip", ""),),
    (-1, 0, 0, -1): (("hflip", ""), ("vflip", "")),
    (0, 1, -1, 0): (("transpose", "clock"),),
    (0, -1, 1, 0): (("transpose", "cclock"),),
    (0, 1, 1, 0): (("transpose", "cclock_flip"),),
    (0, -1, -1, 0): (("transpose", "clock_flip"),),
}


@dataclass(frozen=True)
class Display:
    """How a video's frames are shown."""

    width: int
    height: int
    turns: tuple[Filter, ...]
    matrix: str  # of the YUV pictures that `Converter.yuv` gives
    hdr: bool

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: float) -> "Display":
        turns = _orientation(frame)
        size = max(round(frame.width * pixel_aspect), 1), frame.height
        hdr = frame.color_trc in _HDR_TRANSFERS
        # Like the ffmpeg command and OpenCV, read untagged video as BT.601.
        bt601 = frame.colorspace in (_MATRIX_UNSPECIFIED, _MATRIX_BT470BG, _MATRIX_SMPTE170M)
        matrix = "smpte170m" if bt601 and not hdr else "bt709"
        return cls(*_swapped_by(turns, *size), turns, matrix, hdr)


class Converter:
    """Converts the frames of one video, keeping a scaler for each size and format."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._chains: dict[tuple, FilterChain] = {}

    def rgb(self, frame: av.VideoFrame) -> np.ndarray:
        size = self._display.width, self._display.height
        picture = self._convert(frame, size, "rgb24", "flags=bicubic")
        return np.ascontiguousarray(picture.to_ndarray())

    def yuv(self, frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        """8-bit 4:2:0 in limited range, as every platform delivers."""
        options = f"flags={SCALER_FLAGS}:out_range=tv:out_color_matrix={self._display.matrix}"
        return self._convert(frame, size, "yuv420p", options)

    def _convert(
        self, frame: av.VideoFrame, size: tuple[int, int], pixel_format: str, options: str
    ) -> av.VideoFrame:
        if self._display.hdr:
            frame = _tone_mapper(_format_of(frame)).push(frame)[0]
        key = _format_of(frame), size, pixel_format
        if key not in self._chains:
            width, height = _swapped_by(self._display.turns, *size)
            scale = ("scale", f"w={width}:h={height}:{options}")
            self._chains[key] = FilterChain([scale, ("format", pixel_format), *self._display.turns])
        return self._chains[key].push(frame)[0]


@lru_cache(maxsize=2)
def _tone_mapper(frame_format: tuple) -> FilterChain:
    """Kept between videos, because building its lookup table takes seconds."""
    target = "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:out_range=tv"
    return FilterChain([("scale", f"{target}:intent=perceptual"), ("format", "yuv420p")])


def _format_of(frame: av.VideoFrame) -> tuple:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range


def _swapped_by(turns: tuple[Filter, ...], width: int, height: int) -> tuple[int, int]:
    return (height, width) if any(name == "transpose" for name, _ in turns) else (width, height)


def _orientation(frame: av.VideoFrame) -> tuple[Filter, ...]:
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return ()
    block = np.frombuffer(bytes(side_data), np.int32)[[0, 1, 3, 4]].astype(float)
    if not block.any():
        return ()
    signs = np.where(np.abs(block) > 0.02 * np.abs(block).max(), np.sign(block), 0)
    turns = _TURNS.get(tuple(int(sign) for sign in signs))
    if turns is None:
        raise VideoError("unsupported: its rotation is not a multiple of 90 degrees")
    return turns
