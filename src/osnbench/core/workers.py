"""Where per-video work runs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

import loky

from osnbench.core.errors import OsnbenchError
from osnbench.core.isolation import end_run
from osnbench.core.pool import Pool, WorkerSettings


class Workers:
    """Connects when the first task comes, so that a stage with nothing to do queues no job."""

    def __init__(
        self, settings: WorkerSettings, stack: ExitStack, shared_dir: Path | None = None
    ) -> None:
        self.settings, self._stack, self._shared_dir = settings, stack, shared_dir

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
            from osnbench.core.cluster import connect

            return connect(self.settings, self._shared_dir, self._stack)
        except ModuleNotFoundError:
            raise OsnbenchError("A cluster needs osnbench's `cluster` extra") from None


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


def current_workers() -> Workers:
    return _current.get() or Workers(WorkerSettings(), ExitStack())


@contextmanager
def using_workers(settings: WorkerSettings, shared_dir: Path) -> Iterator[None]:
    """In the block, `run_tasks` runs where these settings say. Every node sees `shared_dir`."""
    with ExitStack() as stack:
        stack.callback(_current.reset, _current.set(Workers(settings, stack, shared_dir)))
        yield
