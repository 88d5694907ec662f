"""Masks for fakes that come without: what differs from the source video, if the two line up."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from osnbench.core.errors import VideoError
from osnbench.datasets.masks.difference import face_centre, mark_changed_face
from osnbench.datasets.masks.frame_mask import FrameMask, fit_to_frame
from osnbench.media.decode import FrameReader, read_frames
from osnbench.media.probe import VideoInfo, probe
from osnbench.media.yuv import Pixels
from osnbench.transforms.faces import Face
from osnbench.transforms.images import halved_towards, resize

_THUMBNAIL_WIDTH = 160
_CLEAR_DIFFERENCE = 14  # grey levels in the thumbnail
_MAX_DIFFERING_SHARE = 0.01  # of the scene around the faces
_BETTER_FIT = 0.85  # a neighbouring source frame with less of the error than this is the true one
_MAX_MISALIGNED_SHARE = 0.25  # of the frames checked


def derive_masks(
    fake: FrameReader,
    source: Path,
    faces: Mapping[int, Sequence[Face]],
    frames: Iterable[int],
) -> dict[int, FrameMask]:
    """The mask of each of `frames` that has one. Raises `VideoError` to refuse the pair.

    `faces` holds the fake's faces in the frames at which alignment is checked. Any other frame
    takes the faces and the verdict of the nearest of those, so that its mask does not depend on
    which others are asked for. Generators write one frame for each that they read, so frames are
    paired by index, whatever the two frame rates say.
    """
    info, source_info = fake.info, probe(source)
    checked = np.array(sorted(faces))
    wanted = {frame for frame in (*frames, *faces) if frame < source_info.n_frames}
    neighbours = {frame + step for frame in faces for step in (-1, 1)}
    source_frames = wanted | (neighbours & set(range(source_info.n_frames)))

    def nearest_checked(frame: int) -> int:
        return int(checked[np.abs(checked - frame).argmin()])

    masks, fake_thumbnails, source_thumbnails = {}, {}, {}
    fake_frames = fake.read(wanted)
    for frame in read_frames(source, source_frames, info=source_info):
        original = frame.pixels()
        if original.shape[:2] != (info.height, info.width):
            original = fit_to_frame(original[:, :], info.width, info.height)
        source_thumbnails[frame.index] = _thumbnail(original)
        if frame.index in wanted:
            forged = next(fake_frames).pixels()
            if frame.index in faces:
                fake_thumbnails[frame.index] = _thumbnail(forged)
            mask = np.zeros(forged.shape[:2], np.uint8)
            for face in faces[nearest_checked(frame.index)]:
                mark_changed_face(forged, original, face, mask)
            masks[frame.index] = FrameMask.of(mask.view(bool))

    aligned = {
        frame
        for frame, thumbnail in fake_thumbnails.items()
        if _lines_up(thumbnail, source_thumbnails, frame, _scene(thumbnail, faces[frame], info))
    }
    if len(aligned) <= (1 - _MAX_MISALIGNED_SHARE) * len(fake_thumbnails):
        raise VideoError("it does not line up with its source")
    # Where nothing differs, the forged face may have been missed: that is unknown, not empty.
    known = {
        frame: mask
        for frame, mask in masks.items()
        if mask.pixels.size and nearest_checked(frame) in aligned
    }
    if not known.keys() & faces.keys():
        raise VideoError("no face differs from its source")
    return known


def _thumbnail(image: Pixels) -> np.ndarray:
    grey = cv2.cvtColor(halved_towards(image, _THUMBNAIL_WIDTH), cv2.COLOR_RGB2GRAY)
    height = max(round(_THUMBNAIL_WIDTH * grey.shape[0] / grey.shape[1]), 1)
    return resize(grey, _THUMBNAIL_WIDTH, height).astype(np.float32)


def _scene(thumbnail: np.ndarray, faces: Sequence[Face], info: VideoInfo) -> np.ndarray:
    """The thumbnail's pixels that lie clear of every face."""
    scale = _THUMBNAIL_WIDTH / info.width
    scene = np.ones(thumbnail.shape, np.uint8)
    for face in faces:
        x, y = (scale * face_centre(face)).round().astype(int)
        cv2.circle(scene, (x, y), round(0.9 * scale * face.side), 0, cv2.FILLED)
    return scene.view(bool)


def _lines_up(
    fake: np.ndarray, sources: Mapping[int, np.ndarray], frame: int, scene: np.ndarray
) -> bool:
    if not scene.any():
        return False
    errors = {
        index: np.abs(fake - sources[index])[scene]
        for index in (frame - 1, frame, frame + 1)
        if index in sources
    }
    squared = {index: np.square(error).mean() for index, error in errors.items()}
    is_best_fit = min(squared.values()) + 0.05 >= _BETTER_FIT * squared[frame]
    return bool(is_best_fit and (errors[frame] > _CLEAR_DIFFERENCE).mean() <= _MAX_DIFFERING_SHARE)
