"""A model's answer for every face in every frame, which the overlay draws."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from osnbench.benchmark.predict.records import pieces_of
from osnbench.core.sampling import Sampling
from osnbench.datasets.extraction.cropping import CroppedClip, crop_clip
from osnbench.media.decode import read_frames
from osnbench.media.probe import VideoInfo
from osnbench.models.adapters.checked import CheckedDetector
from osnbench.models.inputs import detector_clips
from osnbench.pipeline.detection.clips import model_clips
from osnbench.pipeline.detection.models import Model
from osnbench.reports.overlay import Mark, PackedMask
from osnbench.transforms.faces import Face
from osnbench.transforms.faces.finder import shared_finder
from osnbench.transforms.faces.linking import Tracklet
from osnbench.transforms.faces.tracking import track_frames

# A model that listens decodes the sound at each call, so calls are few; memory limits their size.
_PIXELS_A_CALL = 2**23

Tracked = tuple[np.ndarray, dict[int, Face]]


def mark_frames(
    path: Path,
    info: VideoInfo,
    model: Model,
    detector: CheckedDetector,
    sampled: list[CroppedClip],
    on_frame: Callable[[int], None],
) -> list[list[Mark]]:
    """Each frame's marks. They bear the track numbers of `sampled`, which the scores go under."""
    marks: list[dict[int, Mark]] = [{} for _ in range(info.n_frames)]
    tracked = track_frames(read_frames(path, info=info), shared_finder(model.faces.detector))
    scored_faces = _by_frame(sampled)
    # For each track of the whole video: from which frame on it is which scored track.
    renumbered: dict[int, dict[int, int]] = defaultdict(dict)
    waiting: list[CroppedClip] = []
    for clip in _clips(tracked, model):
        for track in clip.tracks:
            for frame in track.images:
                face = track.faces[frame]
                marks[frame].setdefault(track.track, Mark(tuple(face.box.tolist())))
                for number, other in scored_faces.get(frame, []):
                    if face.overlaps(other):
                        renumbered[track.track][frame] = number
        waiting += [clip] if clip.tracks else []
        crops = sum(len(track.images) for each in waiting for track in each.tracks)
        if crops * max(model.predictor.spec.size, 256) ** 2 >= _PIXELS_A_CALL:
            _answer(waiting, marks, path, info, model, detector)
            waiting = []
        on_frame(clip.frames[-1])
    _answer(waiting, marks, path, info, model, detector)
    return list(_renumbered(marks, renumbered))


def _clips(tracked: Iterable[Tracked], model: Model) -> Iterator[CroppedClip]:
    """Clips of the model's length and stride that cover every frame. The last may overlap."""
    sampling = Sampling.named(model.predictor.protocol)
    span = sampling.length * sampling.stride
    # One frame more, towards which the last one's motion is measured.
    held: deque[tuple[int, Tracked]] = deque(maxlen=span + 1)

    def cut(frames: list[int]) -> Iterator[CroppedClip]:
        images = {index: image for index, (image, _) in held}
        tracks: dict[int, Tracklet] = defaultdict(dict)
        for index, (_, faces) in held:
            for track, face in faces.items():
                tracks[track][index] = face
        for offset in range(min(sampling.stride, len(frames))):
            yield crop_clip(frames[offset :: sampling.stride], tracks, images, model.faces)

    for index, frame in enumerate(tracked):
        held.append((index, frame))
        if index and index % span == 0:
            yield from cut(list(range(index - span, index)))
    yield from cut([index for index, _ in held][-span:])


def _answer(
    clips: list[CroppedClip],
    marks: list[dict[int, Mark]],
    path: Path,
    info: VideoInfo,
    model: Model,
    detector: CheckedDetector,
) -> None:
    """A face seen for fewer frames than the model needs keeps its box and gets no score."""
    spec, faces = model.predictor.spec, model_clips(model, clips, info)
    pieces = [piece for face in faces for piece in pieces_of(face, spec.length)]
    outputs = detector.answer(detector_clips(pieces, spec, path)) if pieces else []
    for piece, output in zip(pieces, outputs, strict=True):
        for at, frame in enumerate(piece.frames.tolist()):
            mark = marks[frame][piece.track]
            if mark.score is None:
                masks = output.masks
                mask = None if masks is None else PackedMask.of(masks[at], piece.crop_box)
                marks[frame][piece.track] = replace(mark, score=float(output.scores[at]), mask=mask)


def _by_frame(sampled: list[CroppedClip]) -> dict[int, list[tuple[int, Face]]]:
    faces = defaultdict(list)
    for track in (track for clip in sampled for track in clip.tracks):
        for frame in track.images:
            faces[frame].append((track.track, track.faces[frame]))
    return faces


def _renumbered(
    marks: list[dict[int, Mark]], numbers: dict[int, dict[int, int]]
) -> Iterator[list[Mark]]:
    current = {track: by_frame[min(by_frame)] for track, by_frame in numbers.items()}
    for frame, by_track in enumerate(marks):
        current |= {track: numbers[track][frame] for track in by_track if frame in numbers[track]}
        yield [replace(mark, track=current.get(track)) for track, mark in by_track.items()]
