"""CPU time, which other work on the machine disturbs less than it does wall time."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import mean


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of the children that `work` waits for."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = used()
    work()
    return used() - start


@contextmanager
def repeated_alongside(*works: Callable[[], object]) -> Iterator[list[float]]:
    """Repeats `works` on another core during the block; the list then holds their mean CPU times.

    A shared machine's speed drifts from minute to minute, and this way both sides feel the same.
    """
    context = multiprocessing.get_context("fork")
    stop, results = context.Event(), context.SimpleQueue()

    def repeat() -> None:
        rounds = []
        while not (rounds and stop.is_set()):
            rounds.append([cpu_seconds(work) for work in works])
        results.put([mean(seconds) for seconds in zip(*rounds, strict=True)])

    means: list[float] = []
    (other := context.Process(target=repeat, daemon=True)).start()
    yield means
    stop.set()
    other.join()
    if other.exitcode:
        sys.exit("The baseline failed")
    means += results.get()
