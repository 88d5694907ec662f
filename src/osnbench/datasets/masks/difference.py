"""Where a fake's face differs from its source's by more than compression explains."""

import cv2
import numpy as np

from osnbench.media.yuv import Pixels
from osnbench.transforms.faces import Face
from osnbench.transforms.images import crop, halved_towards, resize

_WINDOW = 2.2  # face sides
_WORK_SIZE = 176  # of the window; shrinking averages compression noise away
_ZONE_RADIUS = 0.82  # face sides; forgeries reach over the forehead and past the cheeks

_TEXTURE_SCALE = 12  # noise doubles where the source's gradient is this many grey levels a pixel
_NOISE_FLOOR = 1.0
_CHANGED_AT, _SURELY_CHANGED_AT = 1.7, 3.0  # times the noise around the face
_SHARE_OF_SIGNAL = 0.3
_THIN = np.ones((3, 3), np.uint8)
_MIN_CHANGED_SHARE = 0.02  # of the face's square


def mark_changed_face(fake: Pixels, source: Pixels, face: Face, mask: np.ndarray) -> None:
    """If this face was forged, fill the hull of its changed pixels into `mask` (uint8)."""
    centre = face_centre(face)
    side = round(_WINDOW * face.side)
    x0, y0 = (centre - side / 2).round().astype(int)
    box = (x0, y0, x0 + side, y0 + side)
    size = min(side, _WORK_SIZE)
    ours, theirs = (
        resize(halved_towards(crop(image, box), size), size, size) for image in (fake, source)
    )
    change = _change(ours, theirs)

    y, x = np.indices((size, size))
    zone = np.hypot(x - size / 2, y - size / 2) < _ZONE_RADIUS / _WINDOW * size
    around = ~zone & (cv2.inRange(theirs, (0,) * 3, (0,) * 3) == 0)  # black is beyond the frame
    noise = max(np.percentile(change[around], 90) if around.any() else 0, _NOISE_FLOOR)

    sure = zone & (change > _SURELY_CHANGED_AT * noise)
    if np.count_nonzero(sure) < _MIN_CHANGED_SHARE * (size / _WINDOW) ** 2:
        return
    # An encoder smears a strong change over its surroundings.
    level = max(_CHANGED_AT * noise, _SHARE_OF_SIGNAL * float(np.median(change[sure])))
    likely = cv2.morphologyEx((zone & (change > level)).view(np.uint8), cv2.MORPH_OPEN, _THIN)
    _, parts = cv2.connectedComponents(likely)
    weights = np.bincount(parts[sure], minlength=2)[1:]
    if weights.any():
        changed = np.isin(parts, 1 + np.flatnonzero(weights >= 0.05 * weights.max()))
        hull = cv2.convexHull(cv2.findNonZero(changed.view(np.uint8)))
        corners = (hull + 0.5) * side / size - 0.5 + (x0, y0)
        cv2.fillConvexPoly(mask, (16 * corners).astype(np.int32), 1, shift=4)


def face_centre(face: Face) -> np.ndarray:
    return np.array([face.region.centre.real, face.region.centre.imag])


def _change(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    difference = cv2.GaussianBlur(ours.astype(np.float32) - theirs, (0, 0), 0.8)
    amount = cv2.GaussianBlur(np.abs(difference).max(axis=2), (0, 0), 1.2)
    grey = cv2.cvtColor(theirs, cv2.COLOR_RGB2GRAY).astype(np.float32)
    texture = cv2.GaussianBlur(np.hypot(*np.gradient(grey)), (0, 0), 2)
    return amount / (1 + texture / _TEXTURE_SCALE)
