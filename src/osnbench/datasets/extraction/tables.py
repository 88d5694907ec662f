"""Brings the faces, frames and extractions tables up to date, computing only what is missing."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from osnbench.core.errors import OK, VideoError
from osnbench.core.executor import run_tasks
from osnbench.core.files import content_key
from osnbench.core.schemas.faces import EXTRACTIONS, FACES, FRAMES
from osnbench.core.shards import ShardedTable, assign_shards
from osnbench.core.store import Store
from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.datasets.extraction.video import Summary, VideoTask, View, extract_video
from osnbench.datasets.planning import PlannedVideo
from osnbench.media.encode import encoder_build
from osnbench.media.probe import VERSION as DECODING_VERSION
from osnbench.transforms.channels import ensure_transcodes, transcode_path
from osnbench.transforms.faces.finder import prepare_detector
from osnbench.transforms.faces.weights import FACE_MODELS

VERSION = 2

_CARRIED_OVER = ("split", "group", "label", "method", "compression")


def method_key(settings: FaceSettings) -> str:
    weights = [model.sha256 for model in FACE_MODELS]
    return content_key(VERSION, DECODING_VERSION, settings.model_dump(), weights, encoder_build())


def extract(
    planned: Sequence[PlannedVideo],
    settings: FaceSettings,
    store: Store,
    data_dir: Path,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Write `faces/`, `frames/` and `extractions.parquet` in `data_dir`; return the last."""
    faces = ShardedTable(FACES, data_dir / "faces", store)
    frames = ShardedTable(FRAMES, data_dir / "frames", store)
    method = method_key(settings)
    views = [(video, list(views_of(video, method, store))) for video in planned]
    keys = [view.key for _, of_video in views for view in of_video]

    with store.records("extractions") as records:
        stored = faces.locate(keys).keys() & frames.locate(keys).keys()
        summaries = {key: summary for key in stored if (summary := records.get(key))}
        missing = [
            (video, lacking)
            for video, of_video in views
            if (lacking := [view for view in of_video if view.key not in summaries])
        ]
        failures, digests = _prepare_files(missing, store, jobs)
        tasks = []
        for video, lacking in missing:
            if usable := [view for view in lacking if view.key not in failures]:
                own = {view.path: digests[view.path] for view in usable if view.channel}
                tasks.append(VideoTask(video, usable, own, settings, faces, frames))
        if tasks:
            prepare_detector(settings.detector)
        for task, result in run_tasks(extract_video, tasks, description="Finding faces", jobs=jobs):
            for view in task.views:
                if isinstance(result, VideoError):
                    failures[view.key] = str(result)
                else:
                    summaries[view.key] = result[view.key]
                    records.put(view.key, result[view.key])

    shard_of = assign_shards(
        {
            view.key: "{dataset}-{channel}-{protocol}".format(**view.identity)
            for _, of_video in views
            for view in of_video
            if view.key in summaries
        }
    )
    faces.pack(shard_of)
    frames.pack(shard_of)
    rows = [
        view.identity
        | {column: video.row[column] for column in _CARRIED_OVER}
        | {"key": view.key, "shard": shard_of.get(view.key)}
        | (summaries.get(view.key) or _failure(view.key, failures[view.key]))
        for video, of_video in views
        for view in of_video
    ]
    path = data_dir / "extractions.parquet"
    EXTRACTIONS.write(rows, path, {"faces": settings.model_dump()})
    return EXTRACTIONS.read(path)


def views_of(video: PlannedVideo, method: str, store: Store) -> Iterator[View]:
    row = video.row
    inputs: list[Any] = [row[column] for column in ("sha256", "label", "mask_sha256", "mask_kind")]
    inputs += [other and other["sha256"] for other in (video.source, video.untransmitted)]
    for channel in (None, *video.channels):
        path = transcode_path(store, row["sha256"] or "", channel) if channel else Path(row["path"])
        for protocol in video.protocols:
            identity = {
                "dataset": row["dataset"],
                "video_id": row["copy_of"] or row["video_id"],
                "channel": channel.name if channel else row["channel"],
                "protocol": protocol,
            }
            key = content_key(method, identity, inputs, channel and channel.key)
            yield View(key, identity, path, channel)


def _prepare_files(
    missing: Sequence[tuple[PlannedVideo, list[View]]], store: Store, jobs: int | None
) -> tuple[dict[str, str], dict[Path, str]]:
    """Make the transcodes that the store lacks.

    Returns why a view has no file to look at, by its key, and each transcode's SHA-256.
    """
    requests = [
        (Path(video.row["path"]), video.row["sha256"], channels)
        for video, views in missing
        if video.row["status"] == OK
        and (channels := list(dict.fromkeys(view.channel for view in views if view.channel)))
    ]
    transcodes = ensure_transcodes(store, requests, jobs)
    reasons, digests = {}, {}
    for video, views in missing:
        for view in views:
            status = video.row["status"]
            if status == OK and view.channel:
                record = transcodes[video.row["sha256"], view.channel.name]
                status, digests[view.path] = record["status"], record.get("sha256", "")
            if status != OK:
                reasons[view.key] = status
    return reasons, digests


def _failure(key: str, reason: str) -> Summary:
    # Its own key, so that what is stored about a failure is not reused once a retry succeeds.
    counts = dict.fromkeys(["n_frames", "n_frames_with_face", "n_tracks"], 0)
    return {"key": content_key(key, reason), "status": reason, **counts}
