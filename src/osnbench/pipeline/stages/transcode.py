"""Sends the planned videos through their simulated channels."""

from typing import Any

from osnbench.core.errors import OK
from osnbench.core.schemas.transcodes import TRANSCODES
from osnbench.datasets.planning import transcode_requests
from osnbench.media.encode import encoder_build
from osnbench.pipeline.plan import demand, plan_videos
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.channels import ensure_transcodes, transcode_path
from osnbench.transforms.channels.quality import QUALITY_VERSION, with_face_quality


def fingerprint(workspace: Workspace) -> dict[str, Any]:
    channels = demand(workspace).channel_keys()
    return {"channels": channels, "encoder": encoder_build(), "quality": QUALITY_VERSION}


def run(workspace: Workspace) -> None:
    store = workspace.store
    planned = [video for video in plan_videos(workspace) if video.channels]
    requests = transcode_requests(planned)
    records = ensure_transcodes(store, requests, workspace.jobs)
    records = with_face_quality(store, requests, records, workspace.jobs)
    rows = []
    for video in planned:
        for channel in video.channels:
            row = {name: video.row[name] for name in ("dataset", "video_id", "label", "status")}
            row |= {"source_path": video.row["path"]}
            row |= {"channel": channel.name, "channel_key": channel.key}
            if row["status"] == OK:
                row |= records[video.row["sha256"], channel.name]
            if row["status"] == OK:
                path = transcode_path(store, video.row["sha256"], channel)
                row["path"] = path.relative_to(workspace.root).as_posix()
            rows.append(row)
    TRANSCODES.write(rows, workspace.transcodes, {"encoder": encoder_build()})
