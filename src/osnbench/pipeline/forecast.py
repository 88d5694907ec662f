"""Before a long run: how much time and disk the missing transcodes and faces will take.

The rates are rough means over the sample datasets on one AMD EPYC core; see docs/performance.md.
"""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass

import loky

from osnbench.core.console import console
from osnbench.core.errors import OK, OsnbenchError
from osnbench.core.sampling import Sampling
from osnbench.datasets.extraction.views import method_key, views_of
from osnbench.datasets.planning import PlannedVideo
from osnbench.pipeline.plan import plan_videos
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.channels import transcode_path

_PLATFORM_PIXELS = 1024 * 576  # typical of what comes out of a channel
_DECODE_S_PER_PIXEL = 2.0e-9
_ENCODE_S_PER_PIXEL = 1.2e-8
_TRANSCODE_BYTES_PER_PIXEL = 0.007
_FACE_S_PER_FRAME = 0.022
_CROP_BYTES_PER_PIXEL = 1.4
_WORTH_TELLING_S = 60


@dataclass
class Forecast:
    videos: int = 0
    cpu_s: float = 0
    disk_bytes: float = 0


def forecast(workspace: Workspace, planned: Iterable[PlannedVideo]) -> Forecast:
    settings, store, total = workspace.params.faces, workspace.store, Forecast()
    method = method_key(settings)
    with store.records("extractions") as finished:
        for video in planned:
            row = video.row
            views = views_of(video, method) if row["status"] == OK else ()
            missing = [view for view in views if view.key not in finished]
            if not missing:
                continue
            pixels = row["width"] * row["height"]
            sent = row["n_frames"] * min(pixels, _PLATFORM_PIXELS)
            files = {transcode_path(store, row["sha256"], v.channel) for v in missing if v.channel}
            encodes = sum(not path.exists() for path in files)
            frames = sum(
                min(Sampling.named(v.protocol).frame_budget, row["n_frames"]) for v in missing
            )
            crop_side = min(settings.max_size, row["width"], row["height"])
            total.videos += 1
            total.cpu_s += row["n_frames"] * pixels * _DECODE_S_PER_PIXEL * (1 + bool(encodes))
            total.cpu_s += encodes * sent * _ENCODE_S_PER_PIXEL + frames * _FACE_S_PER_FRAME
            total.disk_bytes += encodes * sent * _TRANSCODE_BYTES_PER_PIXEL
            total.disk_bytes += frames * crop_side**2 * _CROP_BYTES_PER_PIXEL
    return total


def announce_or_refuse(workspace: Workspace) -> None:
    expected = forecast(workspace, plan_videos(workspace))
    free = shutil.disk_usage(workspace.store.root).free
    disk = f"about {expected.disk_bytes / 1e9:,.2f} GB of disk; {free / 1e9:,.2f} GB is free"
    if expected.disk_bytes > free:
        raise OsnbenchError(
            f"Transcodes and faces of {expected.videos:,} videos need {disk}. Free some space, "
            "or ask for fewer channels or a `subset` of a dataset."
        )
    if expected.cpu_s >= _WORTH_TELLING_S:
        workers, cores = workspace.params.workers, workspace.jobs or loky.cpu_count()
        if workers.slurm:
            cores = workers.slurm.jobs * workers.slurm.cores
        on = "1 core" if workers.scheduler or cores == 1 else f"{cores} cores"
        minutes = expected.cpu_s / 60 / (1 if workers.scheduler else cores)
        duration = f"{minutes / 60:,.1f} hours" if minutes > 90 else f"{max(minutes, 1):.0f} min"
        console.print(
            f"Transcodes and faces of {expected.videos:,} videos will take about {duration} on "
            f"{on} and {disk}"
        )
