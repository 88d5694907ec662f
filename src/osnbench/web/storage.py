"""The private folder in which uploads lie while they are worked on."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "osnbench-serve-"
_LOCK = "in-use"


@contextmanager
def upload_folder() -> Iterator[Path]:
    """Only this user can read it. What a killed server left behind is removed first."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        # A running server holds its lock, and filelock's Timeout is an OSError too.
        with suppress(OSError), FileLock(lock, blocking=False):
            shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, FileLock(Path(folder, _LOCK)):
        yield Path(folder)
