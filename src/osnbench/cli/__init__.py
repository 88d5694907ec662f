"""The `osnbench` command. Each module here adds thin commands over the library."""

import pkgutil
import sys
from importlib import import_module

from osnbench.cli.app import app
from osnbench.core.errors import OsnbenchError


def main() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    try:
        app(prog_name="osnbench")
    except (OsnbenchError, OSError) as error:
        sys.exit(f"Error: {error}")
