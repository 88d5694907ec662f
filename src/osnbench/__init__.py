"""Build deepfake datasets and measure how detectors survive online social networks."""

import os
from importlib import import_module
from typing import Any

# Read by dependencies as they are imported, and inherited by every stage and worker.
os.environ.update(DVC_NO_ANALYTICS="1", HF_HUB_DISABLE_TELEMETRY="1", SE_AVOID_STATS="true")

# Imported on first use, so that `osnbench --help` does not pay for NumPy or torch.
_EXPORTS = {
    "anchor_mesh_motion": "osnbench.transforms.motion",
    "evaluate": "osnbench.pipeline.evaluate",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'osnbench' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
