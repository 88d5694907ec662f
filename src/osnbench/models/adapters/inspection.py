"""What an outside detector declares and which files make it, known without loading it each time.

It is loaded once in a process of its own while the files that it reads are noted. As long as
none of them changes, the stored notes stand, so planning stays quick and free of torch.
"""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

import osnbench
from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key, sha256_of
from osnbench.core.store import Store
from osnbench.models.adapters.checked import Declaration
from osnbench.models.adapters.code import factory_of
from osnbench.models.adapters.loading import load_source
from osnbench.models.adapters.source import Source, locate

VERSION = 1

_WEIGHT_SUFFIXES = {
    *(".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".bin", ".npz", ".npy", ".pkl", ".joblib"),
    *(".h5", ".keras", ".pb", ".tflite", ".caffemodel", ".engine", ".msgpack"),
}
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    *osnbench.__path__,
)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/")


@dataclass(frozen=True)
class Inspection:
    declared: Declaration
    key: str  # changes with its settings, code and weights


def inspect_source(source: Source, root: Path, store: Store) -> Inspection:
    settings = source.model_dump(mode="json", include=set(Source.model_fields))
    factory = source.detector and factory_of(source.detector)
    name = content_key(VERSION, settings, factory, str(root), sys.prefix)
    with store.records("detectors") as records:
        notes = records.get(name)
        if not notes or any(_stamp(Path(path)) != old for path, old in notes["stamps"].items()):
            notes = _load_apart(source, root)
            records.put(name, notes)
    declared = Declaration.model_validate(notes["declared"])
    return Inspection(declared, content_key(VERSION, settings, notes["declared"], notes["hashes"]))


def _stamp(path: Path) -> list:
    if path.is_dir():
        return sorted(file.name for file in _weights_in(path))
    with suppress(OSError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return []


def _load_apart(source: Source, root: Path) -> dict[str, Any]:
    with loky.ProcessPoolExecutor(1) as pool:
        try:
            return pool.submit(_take_notes, source, root).result()
        except TerminatedWorkerError:
            raise OsnbenchError("its process crashed while loading it") from None


def _take_notes(source: Source, root: Path) -> dict[str, Any]:
    watcher = _Watcher(factory_of(source.detector)[0] if source.detector else None, root)
    with watcher.watching():
        declared = load_source(source, root, watcher.note_detector).declared
    listed = {locate(root, name) for name in source.files}
    if missing := [path for path in listed if not path.exists()]:
        raise OsnbenchError(f"there is no file {missing[0]}")
    folders = {path for path in watcher.named | listed if os.path.isdir(path)}  # noqa: PTH112
    files = watcher.read | watcher.named | listed
    files |= {file for folder in folders for file in _weights_in(folder)}
    files |= {file for folder in listed for file in folder.rglob("*")}
    files = {file for file in files - watcher.written if os.path.isfile(file)}  # noqa: PTH113
    return {
        "declared": declared.model_dump(mode="json"),
        "stamps": {str(path): _stamp(path) for path in files | folders},
        # By name and not by path, so that a moved workspace keeps its predictions.
        "hashes": sorted([file.name, sha256_of(file)] for file in files),
    }


def _weights_in(folder: Path) -> Iterator[Path]:
    return (file for file in folder.glob("*") if file.suffix in _WEIGHT_SUFFIXES)


class _Watcher:
    """Collects the files that loading reads.

    Python reports the files that it opens. Native loaders, such as those of safetensors and
    ONNX Runtime, report nothing, so the paths that the detector's code holds or passes count too.
    """

    def __init__(self, module: str | None, root: Path) -> None:
        self._package, self._root = module and module.partition(".")[0], root
        self._on = False
        self.read: set[Path] = set()
        self.written: set[Path] = set()
        self.named: set[Path] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._known = set(sys.modules)
        self._on = True
        sys.addaudithook(self._note_open)
        if self._package is not None:
            sys.setprofile(self._note_call)
        try:
            yield
        finally:
            self._on = False
            sys.setprofile(None)

    def note_detector(self, detector: Any) -> None:
        sys.setprofile(None)
        self._on = False
        self.named.update(self._root / file for file in getattr(detector, "files", ()))
        self._note_names(getattr(detector, "__dict__", {}).values(), self._root)
        for name in sys.modules.keys() - self._known:
            namespace = getattr(sys.modules[name], "__dict__", {})
            if self._is_own(namespace):
                self._note_module(namespace)

    def _is_own(self, namespace: dict[str, Any]) -> bool:
        file = namespace.get("__file__")
        if not isinstance(file, str) or not file.startswith("/"):
            return False
        package = str(namespace.get("__name__")).partition(".")[0]
        return package == self._package or not file.startswith(_LIBRARY_FOLDERS)

    def _note_module(self, namespace: dict[str, Any]) -> None:
        file = Path(namespace["__file__"])
        self.read.add(file)
        if file.suffix == ".py":
            nodes = ast.walk(ast.parse(file.read_bytes()))
            constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
            self._note_names([*constants, *namespace.values()], file.parent)

    def _note_names(self, values: Iterable[Any], folder: Path) -> None:
        for value in values:
            if isinstance(value, Path) or (type(value) is str and len(value) < 1024):
                name = os.path.expanduser(value)  # noqa: PTH111
                if (
                    Path(name).suffix in _WEIGHT_SUFFIXES
                    or Path(name).name == Path(name).stem != ""
                ):
                    self.named.update([folder / name, self._root / name])

    def _note_call(self, frame: FrameType, event: str, result: Any) -> None:
        caller = frame.f_back
        if event in ("call", "return") and caller and self._is_own(caller.f_globals):
            values = [result] if event == "return" else list(frame.f_locals.values())
            self._note_names(values, self._root)

    def _note_open(self, event: str, arguments: tuple) -> None:
        if self._on and event == "open" and isinstance(arguments[0], str | Path):
            path = os.path.abspath(arguments[0])  # noqa: PTH100
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.written.add(Path(path))
            elif Path(path).suffix in _WEIGHT_SUFFIXES or not (
                path.startswith(_LIBRARY_FOLDERS + _SYSTEM_FOLDERS) or path.endswith(".pyc")
            ):
                self.read.add(Path(path))
