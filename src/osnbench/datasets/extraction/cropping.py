"""Decoding one file's clips, and cropping every face in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.media.decode import FrameReader
from osnbench.media.yuv import Pixels
from osnbench.transforms.faces import Face
from osnbench.transforms.faces.finder import shared_finder
from osnbench.transforms.faces.linking import Tracklet
from osnbench.transforms.faces.tracking import Images, Tracker
from osnbench.transforms.images import crop, encode_png, resize

# The anchors end at the brows, so the crop is lifted to centre the head.
_LIFT = 0.12


@dataclass(frozen=True)
class CroppedTrack:
    track: int
    faces: Tracklet  # also in the frames that follow the sampled ones
    crop_box: tuple[int, int, int, int]
    size: int
    images: dict[int, bytes]  # by sampled frame


@dataclass(frozen=True)
class CroppedClip:
    frames: list[int]
    tracks: list[CroppedTrack]

    def faces_in(self, frame: int) -> list[Face]:
        return [track.faces[frame] for track in self.tracks if frame in track.images]


def crop_clips(
    video: FrameReader, protocols: dict[str, list[list[int]]], settings: FaceSettings
) -> dict[str, list[CroppedClip]]:
    """The clips of each protocol, given as lists of frames, from one pass over the file."""
    finder = shared_finder(settings.detector)
    trackers = {protocol: Tracker(finder) for protocol in protocols}
    cropped: dict[str, list[CroppedClip]] = {protocol: [] for protocol in protocols}
    clips = sorted((frames, protocol) for protocol in protocols for frames in protocols[protocol])
    decoded = _decode_clips(video, [frames for frames, _ in clips])
    for (frames, protocol), images in zip(clips, decoded, strict=True):
        tracks = trackers[protocol].track(images)
        cropped[protocol].append(crop_clip(frames, tracks, images, settings))
    return cropped


def crop_clip(
    frames: list[int],
    tracks: dict[int, Tracklet],
    images: Images,
    settings: FaceSettings,
) -> CroppedClip:
    crops = [
        _crop_track(track, faces, sampled, images, settings)
        for track, faces in tracks.items()
        if (sampled := [frame for frame in frames if frame in faces])
    ]
    return CroppedClip(frames, crops)


def _decode_clips(video: FrameReader, clips: Sequence[list[int]]) -> Iterator[dict[int, Pixels]]:
    """Each clip's frames and their successors, holding little more than one clip in memory."""
    last = video.info.n_frames - 1
    needs = [{*frames, *(min(frame + 1, last) for frame in frames)} for frames in clips]
    decoded = video.read(set().union(*needs))
    held: dict[int, Pixels] = {}
    for need in needs:
        first = min(need)
        held = {index: image for index, image in held.items() if index >= first}
        while max(need) not in held:
            frame = next(decoded)
            held[frame.index] = frame.pixels()
        yield {index: held[index] for index in need}


def _crop_track(
    track: int,
    faces: Tracklet,
    frames: list[int],
    images: Images,
    settings: FaceSettings,
) -> CroppedTrack:
    box = _crop_box([faces[frame] for frame in frames], settings.margin)
    size = min(box[2] - box[0], settings.max_size)
    pngs = {frame: encode_png(resize(crop(images[frame], box), size, size)) for frame in frames}
    return CroppedTrack(track, faces, box, size, pngs)


def _crop_box(faces: list[Face], margin: float) -> tuple[int, int, int, int]:
    """One square for the whole clip, so that motion in the crop is motion in the scene."""
    boxes = np.array([face.box for face in faces])
    face_side = float(np.median([face.side for face in faces]))
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    lift = face_side * min(_LIFT, (margin - 1) / 4)
    side = round(max(margin * face_side, float((high - low).max()) + 2 * lift))
    x0, y0 = ((low + high) / 2 - (0, lift) - side / 2).round().astype(int).tolist()
    return x0, y0, x0 + side, y0 + side
