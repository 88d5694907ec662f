"""Caches Anchor-Mesh Motion for every stored face."""

from typing import Any

from osnbench.datasets.extraction.motion import cache_motion, motion_method
from osnbench.pipeline.workspace import Workspace


def fingerprint(workspace: Workspace) -> Any:
    return {"method": motion_method(workspace.params.motion)}


def run(workspace: Workspace) -> None:
    cache_motion(workspace.params.motion, workspace.store, workspace.data, workspace.jobs)
