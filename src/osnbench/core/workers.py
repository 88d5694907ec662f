"""Where per-video work runs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import loky
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from osnbench.core.console import console
from osnbench.core.errors import OsnbenchError
from osnbench.core.isolation import end_run
from osnbench.core.settings import Settings

_CONNECT_TIMEOUT_S = 10


class SlurmSettings(Settings):
    jobs: PositiveInt
    cores: PositiveInt  # of each job
    memory: str  # of each job, such as 32GB
    walltime: str = "04:00:00"
    queue: str | None = None
    account: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)  # passed on to SLURMCluster


class WorkerSettings(Settings):
    """The `workers:` block of params.yaml. It decides no result, so it reruns no stage."""

    scheduler: str | None = None  # a Dask scheduler's address
    slurm: SlurmSettings | None = None
    # For one video. The longest that osnbench accepts can take hours to transcode.
    timeout_minutes: PositiveFloat = 240

    @model_validator(mode="after")
    def _one_cluster(self) -> Self:
        if self.scheduler and self.slurm:
            raise ValueError("give `scheduler` or `slurm`, not both")
        return self


@dataclass(frozen=True)
class Pool:
    executor: Executor
    size: Callable[[], int]  # a cluster can grow while it works
    end_run: Callable[[str, bool], Any]
    lost: tuple[type[Exception], ...] = ()  # what a task raises if its workers kept dying


class Workers:
    """Connects when the first task comes, so that a stage with nothing to do queues no job."""

    def __init__(self, settings: WorkerSettings, stack: ExitStack) -> None:
        self.settings, self._stack = settings, stack

    @contextmanager
    def pool(self, jobs: int | None) -> Iterator[Pool]:
        if self.settings.scheduler or self.settings.slurm:
            yield self._cluster
        else:
            size = jobs or loky.cpu_count()
            with ThreadPoolExecutor(size) as threads:
                yield Pool(threads, lambda: size, end_run)

    @cached_property
    def _cluster(self) -> Pool:
        try:
            from dask_jobqueue import SLURMCluster
            from distributed import Client, KilledWorker
        except ModuleNotFoundError:
            raise OsnbenchError("A cluster needs osnbench's `cluster` extra") from None
        target: Any = self.settings.scheduler
        try:
            if slurm := self.settings.slurm:
                # No dashboard: it would listen on every interface without a login.
                options = {
                    "processes": 1,
                    "scheduler_options": {"dashboard": False},
                    **slurm.options,
                }
                named = slurm.model_dump(exclude={"jobs", "options"})
                target = self._stack.enter_context(SLURMCluster(**named, **options))
                # Unlike `scale`, this replaces jobs that reach their wall time.
                target.adapt(minimum_jobs=slurm.jobs, maximum_jobs=slurm.jobs)
            client = self._stack.enter_context(Client(target, timeout=_CONNECT_TIMEOUT_S))
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise OsnbenchError(f"Could not reach the cluster: {error}") from None
        if not client.nthreads():
            console.print("Waiting for a worker to join the cluster")
        return Pool(
            client.get_executor(pure=False),
            lambda: max(sum(client.nthreads().values()), 1),
            lambda run, kill: client.run(end_run, run, kill, on_error="ignore"),
            (KilledWorker,),
        )


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


def current_workers() -> Workers:
    return _current.get() or Workers(WorkerSettings(), ExitStack())


@contextmanager
def using_workers(settings: WorkerSettings) -> Iterator[None]:
    """Inside the block, `run_tasks` runs where these settings say."""
    with ExitStack() as stack:
        stack.callback(_current.reset, _current.set(Workers(settings, stack)))
        yield
