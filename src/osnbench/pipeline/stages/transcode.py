"""Sends the planned videos through their simulated channels."""

from typing import Any

from osnbench.core.errors import OK
from osnbench.core.schemas.transcodes import TRANSCODES
from osnbench.core.tables import Row
from osnbench.datasets.extraction.forecast import announce_or_refuse
from osnbench.datasets.planning import transcode_requests
from osnbench.media.encode import encoder_build
from osnbench.pipeline.plan import demand, plan_videos
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.channels import Channel, open_transcodes, transcode_path
from osnbench.transforms.channels.quality import QUALITY_VERSION
from osnbench.transforms.channels.stored_quality import FaceQualities


def fingerprint(workspace: Workspace) -> dict[str, Any]:
    channels = demand(workspace).channel_keys()
    return {"channels": channels, "encoder": encoder_build(), "quality": QUALITY_VERSION}


def run(workspace: Workspace) -> None:
    store, planned = workspace.store, plan_videos(workspace)
    announce_or_refuse(planned, workspace.params.faces, store, workspace.jobs)
    with open_transcodes(store) as transcodes, store.records("face-quality") as measured:
        qualities = FaceQualities(transcodes, measured)
        transcodes.ensure(transcode_requests(planned), workspace.jobs)
        qualities.ensure(transcode_requests(planned), workspace.jobs)

        def row_of(video: Row, channel: Channel) -> Row:
            row = {name: video[name] for name in ("dataset", "video_id", "label", "status")}
            row |= {"source_path": video["path"], "channel": channel.name}
            row |= {"channel_key": channel.key}
            if row["status"] == OK:
                row |= transcodes.record(video["sha256"], channel)
            if row["status"] == OK:
                path = transcode_path(store, video["sha256"], channel)
                row["path"] = path.relative_to(workspace.root).as_posix()
                row |= qualities.record(video["sha256"], channel) or {}
            return row

        rows = (row_of(video.row, channel) for video in planned for channel in video.channels)
        TRANSCODES.write(rows, workspace.transcodes, {"encoder": encoder_build()})
