"""The manifest and the faces to results/audit.json and results/contact-sheet.png."""

from typing import Any

from osnbench.benchmark.audit import checks, record
from osnbench.core.console import warn
from osnbench.datasets.clips import FaceTables
from osnbench.datasets.index import Index
from osnbench.pipeline.workspace import Workspace


def fingerprint(workspace: Workspace) -> Any:
    return {"version": [checks.VERSION, record.VERSION]}


def run(workspace: Workspace) -> None:
    index, faces = Index.read(workspace.manifest), FaceTables(workspace.data)
    for finding in checks.audit(index, faces, workspace.results).findings:
        if finding.level != "note":
            warn(f"{finding.dataset or 'audit'}: {finding.message}")
