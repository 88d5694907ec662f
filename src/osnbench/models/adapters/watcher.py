"""Finds the files that a detector is made of, by watching it load and by reading its code.

Python reports the files that it opens. Native loaders, such as those of safetensors and ONNX
Runtime, report nothing, and some weights are read only at the first prediction. So every path
that the detector's code spells out, holds or passes on counts too. One file too many costs a
repeated prediction; one too few would leave a stale score.
"""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

import osnbench

WEIGHT_SUFFIXES = {
    *(".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".bin", ".npz", ".npy", ".pkl", ".joblib"),
    *(".h5", ".keras", ".pb", ".tflite", ".caffemodel", ".engine", ".msgpack"),
}
LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    *osnbench.__path__,
)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/")


class Watcher:
    """Its hook cannot be removed, so use it in a process that ends afterwards."""

    def __init__(self, module: str | None, root: Path) -> None:
        self._package, self._root = module and module.partition(".")[0], root
        self._known_modules = set(sys.modules)
        self._on = False
        self._used: set[Path] = set()
        self._written: set[Path] = set()
        self._scanned: set[Path] = set()

    def paths(self) -> set[Path]:
        """What was noted and exists, or names weights that may yet appear; but not its outputs.

        Links stay unresolved, because `best.pt` is often pointed at another checkpoint.
        """
        noted = (self._used | self._scanned) - self._written
        # Unlike pathlib's, this test takes any text, however long or odd.
        exists = os.path.exists
        return {path for path in noted if exists(path) or _could_be_weights(path)}

    @contextmanager
    def watching(self) -> Iterator[None]:
        if self._package is not None:
            self._on = True
            sys.addaudithook(self._note_open)
            sys.setprofile(self._note_call)
        try:
            yield
        finally:
            self._stop()

    def note_detector(self, detector: Any) -> None:
        self._stop()
        self._note_names(getattr(detector, "files", None) or ())
        if self._package is None:
            return
        self._note_names(getattr(detector, "__dict__", {}).values())
        for name in sys.modules.keys() - self._known_modules:
            namespace = getattr(sys.modules[name], "__dict__", {})
            if self._is_own(namespace):
                self._note_names(value for key, value in namespace.items() if key[:2] != "__")
                self._scan(Path(namespace["__file__"]))

    def _stop(self) -> None:
        sys.setprofile(None)
        self._on = False

    def _is_own(self, namespace: dict[str, Any]) -> bool:
        file = namespace.get("__file__")
        if not isinstance(file, str) or not file.startswith("/"):
            return False
        package = str(namespace.get("__name__")).partition(".")[0]
        return package == self._package or not file.startswith(LIBRARY_FOLDERS)

    def _scan(self, file: Path) -> None:
        """Note a source file, the paths that it spells out, and what it may import later."""
        if file in self._scanned or not file.is_file():
            return
        self._scanned.add(file)
        with suppress(SyntaxError, ValueError):  # a compiled module
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Constant):
                    self._note_names([node.value], file.parent)
                elif isinstance(node, ast.Import | ast.ImportFrom):
                    for imported in self._imported_files(node, file):
                        self._scan(imported)

    def _imported_files(self, node: ast.Import | ast.ImportFrom, file: Path) -> Iterator[Path]:
        level, module = getattr(node, "level", 0), getattr(node, "module", None)
        own = [Path(entry) for entry in sys.path if not entry.startswith(LIBRARY_FOLDERS)]
        own += [above.parent for above in file.parents if above.name == self._package]
        for place in file.parents[level - 1 : level] if level else own:
            for alias in node.names:
                parts = [*(module.split(".") if module else []), *alias.name.split(".")]
                for depth in range(1, len(parts) + 1):
                    stem = place.absolute().joinpath(*parts[:depth])
                    if parts[0] != osnbench.__name__:
                        yield from (stem.with_suffix(".py"), stem / "__init__.py")

    def _note_names(self, values: Iterable[Any], *folders: Path) -> None:
        for value in values:
            if isinstance(value, Path) or (type(value) is str and len(value) < 1024):
                name = os.path.expanduser(value)  # noqa: PTH111 (pathlib's raises on "~text")
                if name.strip("./") and not name.startswith(_SYSTEM_FOLDERS):
                    self._used.update(folder / name for folder in (self._root, *folders))

    def _note_call(self, frame: FrameType, event: str, result: Any) -> None:
        caller = frame.f_back
        if event in ("call", "return") and caller and self._is_own(caller.f_globals):
            values = [result] if event == "return" else list(frame.f_locals.values())
            for value in values:
                with suppress(AttributeError):  # a Path that is still being constructed
                    self._note_names([value])

    def _note_open(self, event: str, arguments: tuple) -> None:
        if self._on and event == "open" and isinstance(arguments[0], str | Path):
            path = Path(arguments[0]).absolute()
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                # Weights that it has just downloaded are no output of its own.
                if path.suffix not in WEIGHT_SUFFIXES:
                    self._written.add(path)
            elif path.suffix in WEIGHT_SUFFIXES or not (
                str(path).startswith(LIBRARY_FOLDERS + _SYSTEM_FOLDERS) or path.suffix == ".pyc"
            ):
                self._used.add(path)


def _could_be_weights(path: Path) -> bool:
    return path.suffix in WEIGHT_SUFFIXES and len(path.name) < 100 and str(path).isprintable()
