"""Plain 8-bit 4:2:0 to RGB with OpenCV: within one level of swscale, in half the time."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

# The luma weights of red and blue, by H.273 matrix code point.
_WEIGHTS = {1: (0.2126, 0.0722), **dict.fromkeys((2, 5, 6), (0.299, 0.114))}


def is_plain(frame: av.VideoFrame) -> bool:
    even = frame.width % 2 == frame.height % 2 == 0
    return even and frame.format.name in ("yuv420p", "yuvj420p") and frame.colorspace in _WEIGHTS


def plain_to_rgb(frame: av.VideoFrame) -> np.ndarray:
    luma, *chroma = (
        np.asarray(plane).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes
    )
    size = frame.width, frame.height
    enlarged = [cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST) for plane in chroma]
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p"
    return cv2.transform(cv2.merge([luma, *enlarged]), _affine(frame.colorspace, full_range))


@cache
def _affine(matrix: int, full_range: bool) -> np.ndarray:
    red, blue = _WEIGHTS[matrix]
    to_red, to_blue, green = 2 - 2 * red, 2 - 2 * blue, 1 - red - blue
    linear = np.array(
        [[1, 0, to_red], [1, -to_blue * blue / green, -to_red * red / green], [1, to_blue, 0]]
    )
    if not full_range:
        linear *= 255 / np.array([219, 224, 224])
    return np.column_stack([linear, -linear @ (0 if full_range else 16, 128, 128)])
