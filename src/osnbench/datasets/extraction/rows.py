"""Cropped clips and their true masks, as rows of the faces and frames tables."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from osnbench.datasets.extraction.cropping import CroppedClip, CroppedTrack
from osnbench.datasets.masks.frame_mask import FrameMask
from osnbench.media.probe import VideoInfo
from osnbench.transforms.images import encode_png, resize

Masks = Mapping[int, FrameMask]


def face_rows(clips: list[CroppedClip], info: VideoInfo, masks: Masks) -> Iterator[dict[str, Any]]:
    for number, clip in enumerate(clips):
        for track in clip.tracks:
            is_forged = _is_forged(track, masks)
            for frame, image in track.images.items():
                face, following = track.faces[frame], track.faces.get(frame + 1)
                yield {
                    **_frame_keys(number, frame, info),
                    "track": track.track,
                    "box": face.box.tolist(),
                    "crop_box": track.crop_box,
                    "landmarks": face.landmarks.tolist(),
                    "next_landmarks": following and following.landmarks.tolist(),
                    "next_time_s": following and info.frame_times[frame + 1],
                    "image": image,
                    "mask": _crop_png(masks[frame], track) if frame in masks else None,
                    "is_forged": is_forged,
                }


def frame_rows(clips: list[CroppedClip], info: VideoInfo, masks: Masks) -> Iterator[dict[str, Any]]:
    for number, clip in enumerate(clips):
        for frame in clip.frames:
            mask = masks.get(frame)
            yield {
                **_frame_keys(number, frame, info),
                "width": info.width,
                "height": info.height,
                "n_faces": len(clip.faces_in(frame)),
                "mask_box": mask and mask.box,
                "mask": encode_png(mask.pixels) if mask and mask.pixels.size else None,
            }


def _frame_keys(clip: int, frame: int, info: VideoInfo) -> dict[str, Any]:
    return {"clip": clip, "frame": frame, "time_s": info.frame_times[frame]}


def _crop_png(mask: FrameMask, track: CroppedTrack) -> bytes:
    return encode_png(resize(mask.cropped(track.crop_box), track.size, track.size))


def _is_forged(track: CroppedTrack, masks: Masks) -> bool | None:
    """Whether the mask is this face's in any frame, and not a neighbour's that spills over."""
    verdicts = []
    for frame in track.images.keys() & masks.keys():
        on_face = masks[frame].cropped(track.faces[frame].box.round().astype(int).tolist())
        in_crop = int(masks[frame].cropped(track.crop_box).sum())
        # A mask may be the mouth alone, or a rectangle much larger than the face.
        needed = max(0.5 * min(on_face.size, in_crop), 0.02 * on_face.size)
        verdicts.append(np.count_nonzero(on_face) >= needed)
    return any(verdicts) if verdicts else None
