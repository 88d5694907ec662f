"""Running one stage, as DVC does, and running DVC."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from filelock import FileLock, Timeout

from osnbench.core.console import console
from osnbench.core.errors import OsnbenchError
from osnbench.core.files import PARTIAL_PREFIX
from osnbench.core.pool import WorkerSettings
from osnbench.core.settings import unknown_name
from osnbench.core.workers import using_workers
from osnbench.pipeline.plan import check_params
from osnbench.pipeline.stages import STAGES
from osnbench.pipeline.workspace import JOBS_VARIABLE, Workspace

_PER_VIDEO = ("index", "transcode", "faces", "motion", "predict")


def run_stage(workspace: Workspace, name: str) -> None:
    if name not in (known := ["fingerprint", *STAGES]):
        raise OsnbenchError(unknown_name("stage", name, known))
    workers = workspace.params.workers if name in _PER_VIDEO else WorkerSettings()
    with _sole_use(workspace), using_workers(workers, workspace.private):
        import_module(f"osnbench.pipeline.stages.{name}").run(workspace)


def reproduce(workspace: Workspace, jobs: int | None = None, until: str | None = None) -> bool:
    """Run `dvc repro`. Returns whether it succeeded; a failing stage has said why."""
    check_params(workspace)  # so that a mistake is reported once, and not through DVC as well
    # The stages call `osnbench`, which must be this one even if its environment is not active.
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    environment = os.environ | {"PATH": search_path} | ({JOBS_VARIABLE: str(jobs)} if jobs else {})
    command = [sys.executable, "-m", "dvc", "repro", *([until] if until else [])]
    return subprocess.run(command, cwd=workspace.root, env=environment).returncode == 0


@contextmanager
def _sole_use(workspace: Workspace) -> Iterator[None]:
    """DVC has a lock too, but a stage outlives a DVC that is killed."""
    workspace.private.mkdir(exist_ok=True)
    lock = FileLock(workspace.private / "stage.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        console.print("Waiting for another run in this workspace to finish its stage")
        lock.acquire()
    unfinished = workspace.private / "unfinished"
    try:
        if unfinished.exists():
            _remove_partial_files(workspace)
        unfinished.touch()
        yield
        unfinished.unlink()
    finally:
        lock.release()


def _remove_partial_files(workspace: Workspace) -> None:
    folders = [workspace.private, workspace.data, workspace.models, workspace.results]
    for folder in (*folders, workspace.demo):
        for path in list(folder.rglob(f"{PARTIAL_PREFIX}*")):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
