"""What an outside detector declares and which files make it, known without loading it each time.

It is loaded once in a process of its own while the files that it reads are noted. As long as
none of them changes, the stored notes stand, so planning stays quick and free of torch.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key, sha256_of
from osnbench.core.store import Store
from osnbench.models.adapters.checked import Declaration
from osnbench.models.adapters.code import factory_of
from osnbench.models.adapters.loading import load_source
from osnbench.models.adapters.source import Source, locate
from osnbench.models.adapters.watcher import WEIGHT_SUFFIXES, Watcher

VERSION = 1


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
    watcher = Watcher(factory_of(source.detector)[0] if source.detector else None, root)
    with watcher.watching():
        declared = load_source(source, root, watcher.note_detector).declared
    listed = {locate(root, name) for name in source.files}
    if missing := [path for path in listed if not path.exists()]:
        raise OsnbenchError(f"there is no file {missing[0]}")
    paths = watcher.paths() | listed
    folders = {path for path in paths if path.is_dir()}
    paths |= {file for folder in folders for file in _weights_in(folder)}
    paths |= {file for folder in listed for file in folder.rglob("*")}
    files = {path for path in paths if path.is_file()}
    return {
        "declared": declared.model_dump(mode="json"),
        "stamps": {str(path): _stamp(path) for path in paths},
        # By name and not by path, so that a moved workspace keeps its predictions.
        "hashes": sorted([file.name, sha256_of(file)] for file in files),
    }


def _weights_in(folder: Path) -> Iterator[Path]:
    return (file for file in folder.glob("*") if file.suffix in WEIGHT_SUFFIXES)
