"""One video through its channels and models, by the benchmark's own steps but in one process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from osnbench.benchmark.predict.records import Record, answer_faces, answer_video
from osnbench.benchmark.predict.worker import LoadedDetectors
from osnbench.core.errors import OK, VideoError
from osnbench.core.sampling import Sampling
from osnbench.core.schemas.manifest import ORIGINAL
from osnbench.datasets.extraction.cropping import CroppedClip, crop_clips
from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.datasets.extraction.video import NO_FACE
from osnbench.media.decode import FrameReader
from osnbench.media.probe import VideoInfo, probe
from osnbench.pipeline.detection.clips import model_clips
from osnbench.pipeline.detection.marks import mark_frames
from osnbench.pipeline.detection.models import Model
from osnbench.pipeline.detection.results import Answer, Detection, Overlay, Track
from osnbench.reports import tiles
from osnbench.reports.overlay import write_overlay
from osnbench.transforms.channels import Channel
from osnbench.transforms.channels.transcode import transcode

# Told what is being done, and which share of the work is behind.
OnProgress = Callable[[str, float], None]

# A process keeps its models from one video to the next.
LOADED = LoadedDetectors()


@dataclass(frozen=True)
class Task:
    """Paths are absolute, because a user's detector runs in its own folder."""

    video: Path
    models: list[Model]
    channels: list[Channel]  # simulated; the video itself is always examined too
    scratch: Path  # for the transcodes. Its owner removes it, as a crash here removes nothing
    overlays: dict[str, Path] = field(default_factory=dict)  # by model
    pictures: bool = False
    on_progress: OnProgress = lambda step, share: None


def detect(task: Task) -> Detection:
    """Raises `VideoError` if the video cannot be read. Other failures are part of the result."""
    original = _File(task.video, probe(task.video))
    report = _Steps(task.on_progress, 1 + 2 * len(task.channels) + 2 * len(task.overlays))
    report.begin("Scoring the original")
    answers = [_answer(model, ORIGINAL, original, task.pictures) for model in task.models]
    answers += _answers_after_channels(task, original, report)
    order = [model.name for model in task.models]
    return Detection(
        video=str(task.video),
        status=OK,
        width=original.info.width,
        height=original.info.height,
        duration_s=original.info.duration_s,
        models=[model.card() for model in task.models],
        answers=sorted(answers, key=lambda answer: order.index(answer.model)),
        overlays=[
            _overlay(model, original, task.overlays[model.name], report)
            for model in task.models
            if model.name in task.overlays
        ],
    )


class _File:
    """The video in one channel. Models that sample and crop alike share one search for faces."""

    def __init__(self, path: Path, info: VideoInfo, original: VideoInfo | None = None) -> None:
        self.path, self.info, self.original = path, info, original or info
        self._cropped = cache(self._crop)

    def cropped(self, model: Model) -> list[CroppedClip]:
        return self._cropped(model.predictor.protocol, model.faces)

    def _crop(self, protocol: str, settings: FaceSettings) -> list[CroppedClip]:
        sampling = Sampling.named(protocol)
        starts = sampling.start_times(self.original.frame_times)
        clips = {protocol: sampling.frames(starts, self.info.frame_times)}
        return crop_clips(FrameReader(self.path, self.info), clips, settings)[protocol]


class _Steps:
    def __init__(self, on_progress: OnProgress, total: int) -> None:
        self._on_progress, self._total = on_progress, total
        self._step, self._done, self._weight = "", 0, 0

    def begin(self, step: str, weight: int = 1) -> None:
        self._step, self._done, self._weight = step, self._done + self._weight, weight
        self.reach(0)

    def reach(self, share: float) -> None:
        self._on_progress(self._step, (self._done + share * self._weight) / self._total)


def _answers_after_channels(task: Task, original: _File, report: _Steps) -> Iterator[Answer]:
    if not task.channels:
        return
    report.begin("Simulating the platforms", len(task.channels))
    every_step = [each for channel in task.channels for each in channel.lineage()]
    with TemporaryDirectory(dir=task.scratch) as folder:
        paths = {each.key: Path(folder, f"{each.key}.mp4") for each in every_step}
        made = transcode(task.video, every_step, paths)
        for channel in task.channels:
            report.begin(f"Scoring after {channel.name}")
            status, path = made[channel.key]["status"], paths[channel.key]
            file = _File(path, probe(path), original.info) if status == OK else None
            for model in task.models:
                yield (
                    _answer(model, channel.name, file, task.pictures)
                    if file
                    else Answer(model=model.name, channel=channel.name, status=status, failed=True)
                )


def _answer(model: Model, channel: str, file: _File, pictures: bool) -> Answer:
    detector = LOADED.get(model.predictor)
    if model.predictor.spec.kind == "video":
        record = answer_video(detector, file.path)
    else:
        faces = model_clips(model, file.cropped(model), file.info)
        record = answer_faces(detector, faces, [], file.path)
    score = record.get("score")
    return Answer(
        model=model.name,
        channel=channel,
        status=record["status"],
        failed=record.get("fault", False),
        score=score,
        verdict=None if score is None else model.card().verdict(score),
        tracks=list(_tracks(model, record, file, pictures)) if "tracks" in record else [],
    )


def _tracks(model: Model, record: Record, file: _File, pictures: bool) -> Iterator[Track]:
    cropped = file.cropped(model)
    faces = model_clips(model, cropped, file.info, tiles.SIZE)
    previews = {preview["track"]: preview for preview in record.get("previews", [])}
    zoom = np.tile(
        [file.original.width / file.info.width, file.original.height / file.info.height], 2
    )
    for track in record["tracks"]:
        preview = previews.get(track["track"])
        face = next(
            face
            for face in faces
            if face.track == track["track"] and (not preview or face.clip == preview["clip"])
        )
        found = next(each for each in cropped[face.clip].tracks if each.track == face.track)
        shown = {}
        if pictures:
            shown["image"] = tiles.portrait(face)
        if pictures and preview:
            png = bytes.fromhex(preview["mask"])
            shown["mask"] = tiles.predicted_mask(face, png, preview["crop_box"])
        yield Track(
            track=face.track,
            score=track["score"],
            verdict=model.card().verdict(track["score"]),
            n_frames=track["n_frames"],
            time_s=face.times_s[0],
            box=(found.faces[face.frames[0]].box * zoom).round().astype(int).tolist(),
            **shown,
        )


def _overlay(model: Model, file: _File, out: Path, report: _Steps) -> Overlay:
    def on_frame(index: int) -> None:
        report.reach(index / file.info.n_frames)

    if model.predictor.spec.kind == "video":
        return Overlay(model=model.name, status="the model does not score faces")
    try:
        report.begin(f"Running {model.name} on every frame")
        marks = mark_frames(
            file.path, file.info, model, LOADED.get(model.predictor), file.cropped(model), on_frame
        )
        report.begin(f"Drawing the overlay of {model.name}")
        if not any(marks):
            return Overlay(model=model.name, status=NO_FACE)
        caption = model.name + " (demo model: not for real video)" * model.is_demo
        write_overlay(file.path, file.info, marks, model.card().threshold, caption, out, on_frame)
    except VideoError as error:
        return Overlay(model=model.name, status=str(error), failed=True)
    return Overlay(model=model.name, status=OK, location=str(out))
