"""Predicted masks against true ones, in the full frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from osnbench.datasets.clips import FaceClip, SampledFrame

MASK_THRESHOLD = 0.5
PREVIEW_SIDE = 64

# A face with the (T, H, W) probabilities predicted for its crop.
MaskedFace = tuple[FaceClip, np.ndarray]


def pixel_counts(
    frames: Sequence[SampledFrame], faces: Sequence[MaskedFace]
) -> Iterator[dict[str, int]]:
    """Counts for each frame whose mask is known. Where no face was seen, nothing is predicted."""
    crops = defaultdict(list)
    for face, masks in faces:
        for index, mask in zip(face.frames.tolist(), masks, strict=True):
            crops[face.clip, index].append((face.crop_box, mask))
    for frame in frames:
        if (truth := frame.mask()) is None:
            continue
        predicted = np.zeros((frame.height, frame.width), bool)
        for crop_box, mask in crops[frame.clip, frame.frame]:
            paste_mask(predicted, crop_box, mask)
        hits = int(np.count_nonzero(predicted & truth))
        yield {
            "clip": int(frame.clip),
            "frame": int(frame.frame),
            "true_positives": hits,
            "false_positives": int(np.count_nonzero(predicted)) - hits,
            "false_negatives": int(np.count_nonzero(truth)) - hits,
            "frame_pixels": predicted.size,
        }


def preview(face: FaceClip, masks: np.ndarray) -> dict[str, Any]:
    """The first frame's mask, small, for the report. The PNG is in hexadecimal to fit in JSON."""
    side = min(PREVIEW_SIDE, max(masks[0].shape))
    grey = cv2.convertScaleAbs(_resized(masks[0], side, side), alpha=255)
    return {
        "track": int(face.track),
        "clip": int(face.clip),
        "frame": int(face.frames[0]),
        "crop_box": [round(edge) for edge in face.crop_box],
        "mask": cv2.imencode(".png", grey)[1].tobytes().hex(),
    }


def paste_mask(frame: np.ndarray, crop_box: Sequence[float], mask: np.ndarray) -> None:
    """Mark in a frame of booleans what a crop's probabilities call forged."""
    x0, y0, x1, y1 = map(round, crop_box)
    forged = _resized(mask, x1 - x0, y1 - y0) > MASK_THRESHOLD
    inside = frame[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
    inside |= forged[max(-y0, 0) :, max(-x0, 0) :][: inside.shape[0], : inside.shape[1]]


def _resized(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width < mask.shape[1]
    return cv2.resize(
        mask, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )
