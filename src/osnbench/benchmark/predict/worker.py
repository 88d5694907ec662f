"""One video in one channel, answered by every model that has not answered it yet."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from osnbench.benchmark.predict.predictors import Predictor
from osnbench.benchmark.predict.records import Record, answer_faces, answer_video
from osnbench.benchmark.predict.videos import ChannelVideo
from osnbench.core.errors import OsnbenchError
from osnbench.datasets.clips import FaceTables
from osnbench.models.adapters.checked import CheckedDetector


@dataclass(frozen=True)
class Task:
    video: ChannelVideo
    predictors: tuple[Predictor, ...]


class LoadedDetectors:
    """Loads each model when it is first needed."""

    def __init__(self) -> None:
        self._detectors: dict[str, CheckedDetector] = {}

    def get(self, predictor: Predictor) -> CheckedDetector:
        if predictor.key not in self._detectors:
            try:
                self._detectors[predictor.key] = predictor.load()
            except OsnbenchError as error:
                raise OsnbenchError(f"Model {predictor.name}: {error}") from error
        return self._detectors[predictor.key]


class Worker:
    """Keeps the models that it has loaded, and nothing of the videos."""

    def __init__(self, data_dir: Path) -> None:
        self._tables = FaceTables(data_dir)
        self._detectors = LoadedDetectors()

    def answer(self, task: Task) -> list[Record]:
        """A record for each predictor. Models that want the same crops share one reading."""
        video, records = task.video, []
        tables = self._tables.of(video.extractions.values())
        clips, frames = cache(tables.clips), cache(tables.frames)
        for predictor in task.predictors:
            detector, spec = self._detectors.get(predictor), predictor.spec
            if spec.kind == "video":
                records.append(answer_video(detector, video.path))
                continue
            key = video.extractions[predictor.protocol]["key"]
            faces = clips(key, spec.size, spec.margin, spec.motion)
            truth = frames(key) if detector.declared.localizes else []
            records.append(answer_faces(detector, faces, truth, video.path))
        return records


_worker_of_this_process = cache(Worker)


def answer_in_pool(data_dir: Path, task: Task) -> list[Record]:
    return _worker_of_this_process(data_dir).answer(task)
