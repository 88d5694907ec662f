"""The `osnbench` command. Each module here adds thin commands over the library."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module

from osnbench.cli.app import app
from osnbench.cli.workspace import add, init, run
from osnbench.core.errors import OsnbenchError


def main() -> None:
    # Arrow's own allocator keeps several times the size of each table that it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The last collection, of everything imported, would be a quarter of a short command's time.
    atexit.register(gc.freeze)
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    # Help lists commands in this order, and a new user starts with these.
    app.registered_commands.sort(key=lambda one: one.callback not in (init, add, run))
    try:
        app(prog_name="osnbench")
    except (OsnbenchError, OSError) as error:
        sys.exit(f"Error: {error}")
