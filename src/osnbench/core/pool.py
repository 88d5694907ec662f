"""What a pool of workers offers, and the settings that choose one."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from osnbench.core.errors import OsnbenchError
from osnbench.core.settings import Settings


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


class ClusterGoneError(OsnbenchError):
    def __init__(self) -> None:
        super().__init__("The cluster went away. Run again to go on from here.")
