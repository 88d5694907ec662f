"""Finds the files that a Python detector is made of, by watching it load.

Python reports the files that it opens. Native loaders, such as those of safetensors and ONNX
Runtime, report nothing, and some weights are read only at the first prediction. So every path
that the detector's code passes on, holds or spells out counts too. One file too many costs a
repeated prediction; one too few would leave a stale score.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from osnbench.models.adapters.code import LIBRARY_FOLDERS
from osnbench.models.adapters.scanning import scan

WEIGHT_SUFFIXES = {
    *(".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".bin", ".npz", ".npy", ".pkl", ".joblib"),
    *(".h5", ".keras", ".pb", ".tflite", ".caffemodel", ".engine", ".msgpack"),
}
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/")


class Watcher:
    """Watches from when it is made until `finish`. Use it in a process that ends afterwards."""

    def __init__(self, module: str, root: Path) -> None:
        self._package, self._root = module.partition(".")[0], root
        self._earlier_modules = set(sys.modules)
        self._used: set[Path] = set()
        self._outputs: set[Path] = set()
        self._finished = False  # an audit hook cannot be removed
        sys.addaudithook(self._on_audit)
        sys.setprofile(self._on_call)

    def finish(self, detector: Any) -> set[Path]:
        """The paths that exist, or name weights that may yet appear; but not what it wrote.

        Call this while the detector's modules are importable. Links stay unresolved, because
        `best.pt` is often pointed at another checkpoint.
        """
        sys.setprofile(None)
        self._finished = True
        self._note_paths(getattr(detector, "__dict__", {}).values())
        self._note_modules()
        # Unlike pathlib's, this test takes any text, however long or odd.
        exists = os.path.exists
        return {
            path for path in self._used - self._outputs if exists(path) or _could_be_weights(path)
        }

    def _on_audit(self, event: str, arguments: tuple) -> None:
        """Note each file that Python opens."""
        if self._finished or event != "open" or not isinstance(arguments[0], str | Path):
            return
        path, is_written = Path(arguments[0]).absolute(), arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if path.suffix in WEIGHT_SUFFIXES:
            # Weights that it writes are a download, and no output of its own.
            if not is_written:
                self._used.add(path)
        elif is_written:
            self._outputs.add(path)
        elif path.suffix != ".pyc" and not str(path).startswith(LIBRARY_FOLDERS + _SYSTEM_FOLDERS):
            self._used.add(path)

    def _on_call(self, frame: FrameType, event: str, result: Any) -> None:
        """Note the arguments and results of the calls that the detector's own code makes."""
        caller = frame.f_back
        if event in ("call", "return") and caller and self._is_own(caller.f_globals):
            for value in [result] if event == "return" else list(frame.f_locals.values()):
                with suppress(AttributeError):  # a Path that is still being constructed
                    self._note_paths([value])

    def _note_modules(self) -> None:
        """Note the detector's source files, their global variables and their strings."""
        loaded = sys.modules.keys() - self._earlier_modules
        namespaces = [getattr(sys.modules[name], "__dict__", {}) for name in loaded]
        own = list(filter(self._is_own, namespaces))
        for namespace in own:
            self._note_paths(value for key, value in namespace.items() if key[:2] != "__")
        files = [Path(namespace["__file__"]) for namespace in own]
        for file, strings in scan(files, self._package).items():
            self._used.add(file)
            self._note_paths(strings, file.parent)

    def _note_paths(self, values: Iterable[Any], *folders: Path) -> None:
        """Note each value that could be a path, from the workspace or from one of `folders`."""
        for value in values:
            if isinstance(value, Path) or (type(value) is str and len(value) < 1024):
                name = os.path.expanduser(value)  # noqa: PTH111 (pathlib's raises on "~text")
                if name.strip("./") and not name.startswith(_SYSTEM_FOLDERS):
                    self._used.update(folder / name for folder in (self._root, *folders))

    def _is_own(self, namespace: dict[str, Any]) -> bool:
        file = namespace.get("__file__")
        if not isinstance(file, str) or not file.startswith("/"):
            return False
        package = str(namespace.get("__name__")).partition(".")[0]
        return package == self._package or not file.startswith(LIBRARY_FOLDERS)


def _could_be_weights(path: Path) -> bool:
    return path.suffix in WEIGHT_SUFFIXES and len(path.name) < 100 and str(path).isprintable()
