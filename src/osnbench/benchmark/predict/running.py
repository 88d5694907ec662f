"""Every predictor on every test video, computing only what the store lacks."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import loky

from osnbench.benchmark.predict.predictors import Predictor
from osnbench.benchmark.predict.records import Record
from osnbench.benchmark.predict.videos import ChannelVideo
from osnbench.benchmark.predict.worker import Task, Worker, answer_in_pool
from osnbench.core.console import progress, warn
from osnbench.core.errors import VideoError
from osnbench.core.executor import run_tasks
from osnbench.core.files import content_key
from osnbench.core.store import Records
from osnbench.datasets.clips import FaceTables

VERSION = 1

# Each process holds every model. This many keep a GPU busy without filling its memory.
_PROCESSES_A_GPU = 4
_SHOWN_FAULTS = 3


class Predictions:
    """Answers are looked up by what decides them, so a stale one is never found."""

    def __init__(self, stored: Records, data_dir: Path) -> None:
        self._stored, self._data_dir = stored, data_dir
        self._tables = FaceTables(data_dir)
        self._faults: dict[str, Record] = {}

    def get(self, predictor: Predictor, video: ChannelVideo) -> Record | None:
        extraction = video.extractions[predictor.protocol]
        if not extraction["n_frames"]:
            return {"status": extraction["status"]}
        key = self._key(predictor, video)
        return self._faults.get(key) or self._stored.get(key)

    def compute(
        self, predictors: Sequence[Predictor], videos: Iterable[ChannelVideo], jobs: int | None
    ) -> None:
        work = partial(answer_in_pool, self._data_dir)
        run = partial(run_tasks, work, description="Predicting", jobs=jobs or _default_jobs())
        # A crash takes a video's other answers with it, so each model then runs on its own.
        alone = []
        tasks, total = self._missing(predictors, videos)
        for task, result in run(tasks, total=total):
            if isinstance(result, VideoError) and len(task.predictors) > 1:
                alone += [Task(task.video, (predictor,)) for predictor in task.predictors]
            else:
                self._keep(task, result)
        for task, result in run(alone):
            self._keep(task, result)
        self._report_faults(predictors, videos)

    def compute_here(self, predictor: Predictor, videos: Iterable[ChannelVideo]) -> None:
        """In this process, for a detector that exists nowhere else."""
        worker, (tasks, total) = Worker(self._data_dir), self._missing([predictor], videos)
        for task in progress(tasks, "Predicting", total):
            self._keep(task, worker.answer(task))
        self._report_faults([predictor], videos)

    def _key(self, predictor: Predictor, video: ChannelVideo) -> str:
        if predictor.spec.kind == "video":
            return content_key(VERSION, predictor.key, video.file_key)
        motion = predictor.spec.motion and self._tables.motion_method
        faces = video.extractions[predictor.protocol]["key"]
        return content_key(VERSION, predictor.key, faces, motion)

    def _missing(
        self, predictors: Sequence[Predictor], videos: Iterable[ChannelVideo]
    ) -> tuple[Iterator[Task], int]:
        """The tasks and their number. `videos` is read twice, so that they need not be held."""
        lacking = [
            tuple(each for each in predictors if self.get(each, video) is None) for video in videos
        ]
        tasks = (Task(video, own) for video, own in zip(videos, lacking, strict=True) if own)
        return tasks, sum(map(bool, lacking))

    def _keep(self, task: Task, result: list[Record] | VideoError) -> None:
        records = (
            [{"status": str(result), "fault": True}] if isinstance(result, VideoError) else result
        )
        for predictor, record in zip(task.predictors, records, strict=True):
            key = self._key(predictor, task.video)
            # A fault such as a full GPU may not recur, so the next run tries again.
            if record.get("fault"):
                self._faults[key] = record
            else:
                self._stored.put(key, record)

    def _report_faults(
        self, predictors: Sequence[Predictor], videos: Iterable[ChannelVideo]
    ) -> None:
        for predictor in predictors if self._faults else ():
            failed, total = defaultdict(list), 0
            for video in videos:
                total += 1
                if record := self._faults.get(self._key(predictor, video)):
                    failed[record["status"]].append(video.identity)
            commonest = sorted(failed, key=lambda reason: -len(failed[reason]))
            reasons = [
                "\n  {}, on {} such as {} {} in {}".format(
                    reason, len(failed[reason]), *failed[reason][0]
                )
                for reason in commonest[:_SHOWN_FAULTS]
            ]
            if count := sum(map(len, failed.values())):
                warn(
                    f"model {predictor.name} failed on {count} of {total} videos, which "
                    f"get no score:{''.join(reasons)}"
                )


def _default_jobs() -> int | None:
    has_gpu = shutil.which("nvidia-smi") and os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    return min(loky.cpu_count(), _PROCESSES_A_GPU) if has_gpu else None
