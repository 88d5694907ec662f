"""Transcodes in the store, keyed by the video's content, the channel and the encoder build."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from osnbench.core.errors import OK, VideoError
from osnbench.core.executor import run_tasks
from osnbench.core.files import content_key
from osnbench.core.store import Store
from osnbench.media.encode import encoder_build
from osnbench.transforms.channels.channel import Channel
from osnbench.transforms.channels.transcode import Record, transcode

# A video's path, its SHA-256 and the channels wanted of it.
Request = tuple[Path, str, Sequence[Channel]]


@dataclass(frozen=True)
class _Task:
    source: Path
    sha256: str
    missing: list[Channel]
    paths: dict[str, Path]


def transcode_path(store: Store, sha256: str, channel: Channel) -> Path:
    return store.path("transcodes", content_key(sha256, channel.key, encoder_build()), ".mp4")


def ensure_transcodes(
    store: Store, requests: Sequence[Request], jobs: int | None = None
) -> dict[tuple[str, str], Record]:
    """Make what the store lacks, and return each record by SHA-256 and channel name.

    Failures are not stored: their cause, such as an unmounted disk, may be gone next time.
    """
    sources: dict[str, Path] = {}
    needed: dict[str, dict[str, Channel]] = defaultdict(dict)
    for source, sha256, channels in requests:
        sources[sha256] = source
        needed[sha256] |= {each.key: each for channel in channels for each in channel.lineage()}
    found: dict[tuple[str, str], Record] = {}
    tasks = []
    with store.records("transcodes") as stored:
        for sha256, by_key in needed.items():
            paths = {key: transcode_path(store, sha256, each) for key, each in by_key.items()}
            for key, path in paths.items():
                record = stored.get(path.stem)
                if record and path.exists() and path.stat().st_size == record["file_bytes"]:
                    found[sha256, key] = record
            if missing := [each for key, each in by_key.items() if (sha256, key) not in found]:
                tasks.append(_Task(sources[sha256], sha256, missing, paths))
        for task, result in run_tasks(_run, tasks, description="Transcoding", jobs=jobs):
            for key in (channel.key for channel in task.missing):
                record = {"status": str(result)} if isinstance(result, VideoError) else result[key]
                found[task.sha256, key] = record
                if record["status"] == OK:
                    stored.put(task.paths[key].stem, record)
    return {
        (sha256, channel.name): found[sha256, channel.key]
        for _, sha256, channels in requests
        for channel in channels
    }


def _run(task: _Task) -> dict[str, Record]:
    return transcode(task.source, task.missing, task.paths)
