"""`osnbench audit` over a workspace or over bare dataset folders, as they lie now."""

from collections.abc import Mapping
from pathlib import Path

from osnbench.benchmark.audit.checks import audit, audit_with_sample
from osnbench.benchmark.audit.record import Audit
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.clips import FaceTables
from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.datasets.file_facts import user_store
from osnbench.datasets.index import Index, index_datasets
from osnbench.datasets.settings import DatasetSettings
from osnbench.pipeline.stages.index import index_workspace
from osnbench.pipeline.workspace import Workspace


def audit_folders(
    datasets: Mapping[str, DatasetSettings],
    seed: int,
    sample: int,
    out: Path | None,
    jobs: int | None,
) -> Audit:
    index = index_datasets(datasets, base=Path(), seed=seed, store=user_store(), jobs=jobs)
    return audit_with_sample(index, sample, FaceSettings(), out, jobs)


def audit_workspace(workspace: Workspace, sample: int, out: Path | None, jobs: int | None) -> Audit:
    """Indexes anew, because the index stage writes no manifest whose splits overlap."""
    index = index_workspace(workspace, jobs)
    if _has_faces_of(workspace, index):
        return audit(index, FaceTables(workspace.data), out)
    return audit_with_sample(index, sample, workspace.params.faces, out, jobs)


def _has_faces_of(workspace: Workspace, index: Index) -> bool:
    if not (workspace.manifest.is_file() and (workspace.data / "extractions.parquet").is_file()):
        return False
    rows = index.manifest[index.manifest["split"].notna()]
    wanted = zip(rows["dataset"], rows["copy_of"].fillna(rows["video_id"]), strict=True)
    stored = FaceTables(workspace.data).extractions
    if set(wanted) != set(zip(stored["dataset"], stored["video_id"], strict=True)):
        return False
    deciding = ["dataset", "video_id", "label", "split", "sha256", "mask_sha256"]
    return MANIFEST.read(workspace.manifest, deciding).equals(index.manifest[deciding])
