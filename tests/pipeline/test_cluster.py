"""A real Dask scheduler and worker processes, all on 127.0.0.1."""

import os
import shutil
import socket
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from helpers import osnbench
from helpers.workspaces import assert_same_tables, change_params, finished_tiny, work_done

from osnbench.core.errors import OsnbenchError
from osnbench.core.executor import run_tasks
from osnbench.core.isolation import WorkerLostError
from osnbench.core.pool import WorkerSettings
from osnbench.core.workers import using_workers


def local_cluster(**options):
    return LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(n_workers=2, threads_per_worker=1) as cluster:
        yield cluster


def results_on(settings, work, tasks):
    with using_workers(WorkerSettings(**settings), Path.cwd()):
        return dict(run_tasks(work, tasks, description="Testing"))


def test_the_tables_equal_a_local_runs(cluster, tmp_path, tmp_path_factory):
    local = finished_tiny(tmp_path_factory)
    root = shutil.copytree(
        local, tmp_path / "w", ignore=shutil.ignore_patterns("data", "results", ".osnbench")
    )
    change_params(root, workers={"scheduler": cluster.scheduler_address})
    with Client(cluster) as client:
        before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        tasks = 0
        for name in ("index", "transcode", "faces", "motion", "predict"):
            done = osnbench("stage", name, cwd=root)
            tasks += sum(work_done(done).values())

        after = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert after - before >= tasks > 30
    assert_same_tables(root, local)


def test_a_lost_worker_a_crash_and_a_hang_cost_no_other_task(cluster, tmp_path):
    def work(task):
        if task == "kills its worker" and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getppid(), 9)
        if task == "crashes":
            os._exit(1)
        time.sleep(600 if task == "hangs" else 0.1)
        return task

    settings = {"scheduler": cluster.scheduler_address, "timeout_minutes": 0.05}
    results = results_on(settings, work, [1, "kills its worker", 2, "crashes", "hangs", 3])

    assert [task for task in (1, "kills its worker", 2, 3) if results[task] != task] == []
    assert isinstance(results["crashes"], WorkerLostError)
    assert str(results["hangs"]) == "no result within 0.05 minutes"


def test_a_scheduler_that_goes_away_ends_in_a_message(tmp_path):
    def work(task):
        (tmp_path / "started").touch()
        time.sleep(3)

    def close_once_started():
        while not (tmp_path / "started").exists():
            time.sleep(0.05)
        doomed.close()

    doomed = local_cluster(n_workers=1, threads_per_worker=1)
    threading.Thread(target=close_once_started, daemon=True).start()

    with pytest.raises(OsnbenchError, match="cluster went away"):
        results_on({"scheduler": doomed.scheduler_address}, work, range(20))


@pytest.mark.parametrize("accepts", [False, True])
def test_an_unreachable_or_silent_scheduler_is_named(monkeypatch, accepts):
    monkeypatch.setattr("osnbench.core.cluster._CONNECT_TIMEOUT_S", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if accepts:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"

        with pytest.raises(OsnbenchError, match=f"Could not reach the cluster at {address}"):
            results_on({"scheduler": address}, abs, [1])


def test_slurm_jobs_are_submitted_used_over_tls_and_cancelled(tmp_path, monkeypatch):
    """Stand-ins for Slurm's two commands run the job script on this machine."""
    scripts = {
        "sbatch": 'cp "$1" job.sh; IN_JOB=yes setsid bash job.sh >/dev/null 2>&1 & echo $!',
        "scancel": 'touch cancelled; kill -- "-$1" || true',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    loopback = {
        "scheduler_options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
        "worker_extra_args": ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    }
    slurm = {"jobs": 1, "cores": 2, "memory": "4GB", "queue": "short", "options": loopback}

    results = results_on({"slurm": slurm}, lambda _: os.environ.get("IN_JOB"), [1, 2, 3])

    assert results == dict.fromkeys([1, 2, 3], "yes")
    job = (tmp_path / "job.sh").read_text()
    assert "#SBATCH -p short" in job and "--cpus-per-task=2" in job and "tls://127.0.0.1" in job
    assert (tmp_path / "cancelled").exists()
