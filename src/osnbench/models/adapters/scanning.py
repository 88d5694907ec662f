"""Reads a detector's code, for what it may import or open after it has loaded."""

import ast
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import osnbench
from osnbench.models.adapters.code import LIBRARY_FOLDERS


def scan(files: Iterable[Path], package: str) -> dict[Path, list[str]]:
    """These files and those that they import from outside libraries, each with its strings.

    `package` is the detector's own, which counts even where it is installed.
    """
    strings: dict[Path, list[str]] = {}
    waiting = list(files)
    while waiting:
        file = waiting.pop()
        if file in strings or not file.is_file():
            continue
        strings[file] = []
        for node in _nodes(file):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings[file].append(node.value)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                waiting += _candidates(node, file, package)
    return strings


def _nodes(file: Path) -> Iterable[ast.AST]:
    try:
        return ast.walk(ast.parse(file.read_bytes()))
    except (SyntaxError, ValueError):  # a compiled module
        return ()


def _candidates(node: ast.Import | ast.ImportFrom, file: Path, package: str) -> Iterator[Path]:
    """Every file that this statement in `file` could run, whether or not it exists."""
    level, module = getattr(node, "level", 0), getattr(node, "module", None)
    if level:
        folders = list(file.parents[level - 1 : level])
    else:
        folders = [Path(entry) for entry in sys.path if not entry.startswith(LIBRARY_FOLDERS)]
        folders += [above.parent for above in file.parents if above.name == package]
    for alias in node.names:
        parts = (f"{module}.{alias.name}" if module else alias.name).split(".")
        if parts[0] == osnbench.__name__:
            continue
        for folder in folders:
            for depth in range(1, len(parts) + 1):
                stem = folder.absolute().joinpath(*parts[:depth])
                yield from (stem.with_suffix(".py"), stem / "__init__.py")
