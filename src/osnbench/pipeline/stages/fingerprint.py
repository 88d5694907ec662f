"""The stage that always runs first, and tells DVC what else must.

An installed workspace has no code for DVC to watch, and raw data is too large for it to hash. So
every later stage depends on one small file from here, which changes when that stage's code
version, parameters or raw files do.
"""

from importlib import import_module

from osnbench.core.files import write_json
from osnbench.datasets.demo.corpus import write_demo
from osnbench.pipeline.plan import check_params
from osnbench.pipeline.stages import STAGES
from osnbench.pipeline.workspace import Workspace


def run(workspace: Workspace) -> None:
    check_params(workspace)
    params = workspace.params
    if params.demo:
        write_demo(params.demo, workspace.demo, workspace.store, workspace.jobs)
    for stage in STAGES:
        module = import_module(f"osnbench.pipeline.stages.{stage}")
        write_json(workspace.data / "fingerprints" / f"{stage}.json", module.fingerprint(workspace))
