"""Faces of loose videos and dataset folders, without a workspace."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from osnbench.core.errors import OsnbenchError
from osnbench.core.store import Store
from osnbench.datasets.extraction.motion import cache_motion
from osnbench.datasets.extraction.settings import FaceSettings, MotionSettings
from osnbench.datasets.extraction.tables import extract
from osnbench.datasets.index import default_name, describe_videos, index_dataset
from osnbench.datasets.planning import plan
from osnbench.datasets.settings import DatasetSettings
from osnbench.transforms.channels import Channel


def extract_paths(
    paths: Sequence[Path],
    out: Path,
    channels: Sequence[Channel],
    protocol: str,
    settings: FaceSettings,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Write the faces, frames and motion tables in `out`; return the extractions table."""
    if absent := [path for path in paths if not path.exists()]:
        raise OsnbenchError(f"There is no video or folder at {absent[0]}")
    store = Store(out / ".osnbench" / "store")
    manifests = []
    for root in dict.fromkeys(path.resolve() for path in paths if path.is_dir()):
        dataset = DatasetSettings(root=str(root), split="test")
        manifests.append(
            index_dataset(default_name(root), dataset, base=root, store=store, jobs=jobs)
        )
    if videos := [path for path in paths if not path.is_dir()]:
        manifests.append(describe_videos(videos, store=store, jobs=jobs))
    manifest = pd.concat(manifests, ignore_index=True)
    if manifest["dataset"].nunique() < len(manifests):
        raise OsnbenchError("Two of these folders have one name; give each its own --out")
    extractions = extract(plan(manifest, channels, [protocol]), settings, store, out, jobs)
    cache_motion(MotionSettings(), store, out, jobs)
    return extractions
