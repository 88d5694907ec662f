"""A child process that stays from one upload to the next, so that its models stay loaded.

The server itself never opens a video: whatever one does to a decoder, it costs only the child.
"""

import asyncio
import signal
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from loky.process_executor import ShutdownExecutorError

from osnbench.core.errors import VideoError
from osnbench.core.isolation import end_run, run_isolated


class Worker:
    """Does one piece of work at a time. A child that has died is replaced for the next."""

    def __init__(self, timeout_s: float) -> None:
        self._name, self._timeout_s = uuid.uuid4().hex, timeout_s
        # Children are kept by thread, so this must always be the same one.
        self._thread = ThreadPoolExecutor(1)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        """Its result raises `VideoError` for a crash, a hang or an interruption."""
        return self._thread.submit(self._run, partial(work, *arguments))

    async def run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wrap_future(self.submit(work, *arguments))

    def interrupt(self) -> None:
        end_run(self._name, kill=True)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self.interrupt()

    def _run(self, work: Callable[[], Any]) -> Any:
        try:
            result = run_isolated(self._name, _in_child, work, self._timeout_s, idle_s=None)
        except ShutdownExecutorError:
            raise VideoError("it was cancelled") from None
        if isinstance(result, VideoError):
            raise result
        return result


def _in_child(work: Callable[[], Any]) -> Any:
    # Ctrl-C reaches every process of the terminal, and it is for the server to end its children.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return work()
