"""Finds, tracks and crops the faces of every planned video, with their true masks."""

from typing import Any

from osnbench.datasets.extraction.tables import extract
from osnbench.datasets.extraction.views import method_key
from osnbench.pipeline.plan import demand, plan_videos
from osnbench.pipeline.workspace import Workspace


def fingerprint(workspace: Workspace) -> Any:
    wanted = demand(workspace)
    return {
        "method": method_key(workspace.params.faces),
        "channels": wanted.channel_keys(),
        "protocols": {"test": wanted.protocols, "train": wanted.train_protocols},
    }


def run(workspace: Workspace) -> None:
    settings = workspace.params.faces
    extract(plan_videos(workspace), settings, workspace.store, workspace.data, workspace.jobs)
