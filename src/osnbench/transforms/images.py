"""Cropping, resizing and PNG coding of RGB images and boolean masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from osnbench.media.yuv import Pixels, halved

# On faces, this filter gives smaller files than OpenCV's default and is quicker both ways.
_PNG_OPTIONS = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP]


def crop(image: Pixels, box: Sequence[int]) -> np.ndarray:
    """The pixels from (x0, y0) up to (x1, y1); zero where the box sticks out of the image."""
    x0, y0, x1, y1 = box
    cropped = np.zeros((y1 - y0, x1 - x0, *image.shape[2:]), image.dtype)
    inside = image[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
    top, left = max(-y0, 0), max(-x0, 0)
    cropped[top : top + inside.shape[0], left : left + inside.shape[1]] = inside
    return cropped


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize an image without aliasing, or a mask by which side covers most of each pixel."""
    if image.shape[:2] == (height, width):
        return image
    if image.dtype == bool:
        return resize(image.view(np.uint8) * np.uint8(255), width, height) > 127
    interpolation = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=interpolation)


def halved_towards(image: Pixels, width: int) -> np.ndarray:
    """Halved for as long as it stays this wide, which makes a `resize` that follows far quicker."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2:
        image = halved(image)
    return image[:, :]


def encode_png(image: np.ndarray) -> bytes:
    if image.dtype == bool:
        return cv2.imencode(".png", image.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _PNG_OPTIONS)[1].tobytes()


def decode_image(png: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB))


def decode_mask(png: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)) > 0
