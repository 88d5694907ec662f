"""Per-video work on all cores, where one bad video cannot take the run down."""

import faulthandler
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

import loky
from loky.process_executor import TerminatedWorkerError

from osnbench.core.console import progress
from osnbench.core.errors import VideoError

Task = TypeVar("Task")
Result = TypeVar("Result")

TASK_TIMEOUT_S = 4 * 3600

# Videos run side by side, so threads inside a worker would only compete.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)


class WorkerLostError(VideoError):
    """The cause may lie with the machine and not the video, so never store this as a result."""


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    description: str,
    jobs: int | None = None,
    timeout_s: float = TASK_TIMEOUT_S,
) -> Iterator[tuple[Task, Result | VideoError]]:
    """Yield each task with its result as it finishes, in no fixed order.

    A task that raises `VideoError`, crashes its process or outlasts `timeout_s` yields the error
    in place of a result. Any other exception stops the run. `jobs` defaults to all cores.
    """
    workers = min(jobs or loky.cpu_count(), len(tasks))
    return progress(_run(work, deque(tasks), workers, timeout_s), description, len(tasks))


def _run(
    work: Callable[[Task], Result], waiting: deque[Task], workers: int, timeout_s: float
) -> Iterator[tuple[Task, Result | VideoError]]:
    while waiting:
        suspects = yield from _run_until_crash(work, waiting, workers, timeout_s)
        # A crash fails everything in flight, so each runs again alone to find the cause.
        for task in suspects:
            if (yield from _run_until_crash(work, deque([task]), 1, timeout_s)):
                yield task, WorkerLostError("the worker crashed, hung or ran out of memory")


def _run_until_crash(
    work: Callable[[Task], Result], waiting: deque[Task], workers: int, timeout_s: float
) -> Generator[tuple[Task, Result | VideoError], None, list[Task]]:
    """Work through `waiting`; return the tasks that were in flight if a worker died."""
    pool = loky.ProcessPoolExecutor(
        workers, env=_ONE_THREAD, initializer=_exit_with_parent, initargs=(os.getpid(),)
    )
    running: dict[Future, Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                future = pool.submit(_attempt, work, waiting[0], timeout_s)
                running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future), result
    except TerminatedWorkerError:
        return list(running.values())
    finally:
        pool.shutdown(kill_workers=bool(running))
    return []


def _attempt(work: Callable[[Task], Result], task: Task, timeout_s: float) -> Result | VideoError:
    # Unlike a signal handler, this ends a process that is stuck inside a decoder.
    faulthandler.dump_traceback_later(timeout_s, exit=True, file=2)
    try:
        return work(task)
    except VideoError as error:
        return error
    finally:
        faulthandler.cancel_dump_traceback_later()


def _exit_with_parent(parent_pid: int) -> None:
    def watch() -> None:
        while os.getppid() == parent_pid:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
