"""One detector's answer on one video, as the JSON record that the store keeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from osnbench.benchmark.predict.pixels import MaskedFace, pixel_counts, preview
from osnbench.core.errors import OK, VideoError
from osnbench.datasets.clips import FaceClip, SampledFrame
from osnbench.datasets.extraction.video import NO_FACE
from osnbench.media.audio import read_audio
from osnbench.media.container import NOT_FOUND
from osnbench.models.adapters.checked import CheckedDetector, DetectorError
from osnbench.models.inputs import detector_clips
from osnbench.models.protocol import Aggregation, Output, Video

Record = dict[str, Any]

_LABELS = {True: "fake", False: "real", None: None}


def failure(error: VideoError) -> Record:
    """A fault is not stored, since its cause may be gone next time."""
    is_fault = isinstance(error, DetectorError) or str(error) == NOT_FOUND
    return {"status": str(error), "fault": is_fault}


def answer_video(detector: CheckedDetector, path: Path) -> Record:
    rate = detector.declared.spec.audio_rate
    try:
        (output,) = detector.answer([Video(path, read_audio(path, rate) if rate else None)])
    except VideoError as error:
        return failure(error)
    return {"status": OK, "score": float(output.scores[0])}


def answer_faces(
    detector: CheckedDetector, faces: Sequence[FaceClip], frames: Sequence[SampledFrame], path: Path
) -> Record:
    """A failure predicts no forged pixel, so that every channel is scored on the same masks."""
    spec, localizes = detector.declared.spec, detector.declared.localizes
    pieces = [piece for face in faces for piece in pieces_of(face, spec.length)]
    masked: list[MaskedFace] = []
    try:
        if not pieces:
            raise VideoError(f"no face seen for {spec.length} frames" if faces else NO_FACE)
        outputs = detector.answer(detector_clips(pieces, spec, path))
    except VideoError as error:
        record = failure(error)
    else:
        tracks = _tracks(pieces, outputs, detector.declared.aggregation)
        score = detector.declared.aggregation.video_score([track["score"] for track in tracks])
        record = {"status": OK, "score": score, "tracks": tracks}
        masked = [(face, output.masks) for face, output in zip(pieces, outputs, strict=True)]
    record["face_px"] = max((float(face.face_px) for face in faces), default=None)
    if localizes:
        first_of_track = {face.track: (face, masks) for face, masks in reversed(masked)}
        record["previews"] = [preview(*first_of_track[track]) for track in sorted(first_of_track)]
        record["pixels"] = list(pixel_counts(frames, masked))
    return record


def pieces_of(face: FaceClip, length: int | None) -> Iterator[FaceClip]:
    """Copies of `length` frames that cover the clip. A detector is free to write into them."""
    total = len(face.frames)
    length = length or total
    if total < length:
        return
    per_frame: dict[str, Any] = {
        name: value for name, value in vars(face).items() if isinstance(value, np.ndarray)
    }
    for start in sorted({*range(0, total - length, length), total - length}):
        window = slice(start, start + length)
        yield replace(face, **{name: value[window].copy() for name, value in per_frame.items()})


def _tracks(
    faces: Sequence[FaceClip], outputs: Sequence[Output], aggregation: Aggregation
) -> list[Record]:
    # A clip's last two pieces may overlap, and a frame must not count twice.
    scores: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    clips = defaultdict(list)
    for face, output in zip(faces, outputs, strict=True):
        clips[face.track].append(face)
        for frame, score in zip(face.frames.tolist(), output.scores, strict=True):
            scores[face.track][frame].append(score)
    return [
        {
            "track": int(track),
            "label": _LABELS[clips[track][0].is_forged],
            "score": aggregation.track_score(np.array([np.mean(each) for each in frames.values()])),
            "n_frames": len(frames),
            "face_px": max(float(face.face_px) for face in clips[track]),
        }
        for track, frames in sorted(scores.items())
    ]
