"""Raw folders to data/manifest.parquet."""

from typing import Any

from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets import file_facts, index
from osnbench.pipeline.plan import check_has_datasets
from osnbench.pipeline.workspace import Workspace


def fingerprint(workspace: Workspace) -> dict[str, Any]:
    datasets = {
        name: {
            "settings": settings.model_dump(mode="json", exclude={"licence", "shareable"}),
            "files": index.raw_state(settings, workspace.root),
        }
        for name, settings in workspace.params.datasets.items()
    }
    versions = [index.VERSION, file_facts.VERSION, MANIFEST.version]
    return {"version": versions, "seed": workspace.params.seed, "datasets": datasets}


def index_workspace(workspace: Workspace, jobs: int | None) -> index.Index:
    params = workspace.params
    check_has_datasets(workspace)
    return index.index_datasets(
        params.datasets, base=workspace.root, seed=params.seed, store=workspace.store, jobs=jobs
    )


def run(workspace: Workspace) -> None:
    index_workspace(workspace, workspace.jobs).write(workspace.manifest)
