"""What an outside detector declares and which files make it, known without loading it each time.

It is loaded once in a process of its own while the files that it reads are noted. As long as
none of them changes, the stored notes stand, so planning stays quick and free of torch.
"""

import sys
from collections.abc import Iterator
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

VERSION = 2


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
        if not notes or notes["stamps"] != _stamps(_files(**notes["paths"])):
            notes = _load_apart(source, root)
            records.put(name, notes)
    declared = Declaration.model_validate(notes["declared"])
    return Inspection(declared, content_key(VERSION, settings, notes["declared"], notes["hashes"]))


def _files(listed: list[str], seen: list[str]) -> list[Path]:
    """All that lies under the listed paths, but of a folder that was only seen, its weights."""
    paths = {Path(path) for path in listed + seen}
    for folder in filter(Path.is_dir, map(Path, listed)):
        paths.update(_under(folder, frozenset()))
    for folder in filter(Path.is_dir, map(Path, seen)):
        paths.update(file for file in folder.glob("*") if file.suffix in WEIGHT_SUFFIXES)
    return sorted(filter(Path.is_file, paths), key=lambda file: (file.name, file))


def _under(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Through links too, unless they lead back up. What tools keep for themselves is left out."""
    if (target := folder.resolve()) not in above:
        for path in folder.iterdir():
            if not path.is_dir():
                yield path
            elif not path.name.startswith((".", "__pycache__")):
                yield from _under(path, above | {target})


def _stamps(files: list[Path]) -> dict[str, list[int]]:
    statuses = {str(file): file.stat() for file in files}
    return {name: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in statuses.items()}


def _load_apart(source: Source, root: Path) -> dict[str, Any]:
    with loky.ProcessPoolExecutor(1) as pool:
        try:
            return pool.submit(_take_notes, source, root).result()
        except TerminatedWorkerError:
            raise OsnbenchError("its process crashed while loading it") from None


def _take_notes(source: Source, root: Path) -> dict[str, Any]:
    listed = [locate(root, name) for name in source.files]
    seen: list[Path] = []
    watcher = Watcher(factory_of(source.detector)[0], root) if source.detector else None

    def note(detector: Any) -> None:
        seen.extend(watcher.finish(detector) if watcher else ())
        names = getattr(detector, "files", None) or ()
        for name in [names] if isinstance(names, str | Path) else names:
            listed.append(locate(root, str(name)))

    declared = load_source(source, root, note).declared
    for name in source.files:  # only now, since loading may download them
        if not locate(root, name).exists():
            raise OsnbenchError(f"there is no file {locate(root, name)}")
    # A folder that holds the workspace changes with every run, so it counts only as seen.
    seen += [path for path in listed if root.resolve().is_relative_to(path.resolve())]
    listed = [path for path in listed if not root.resolve().is_relative_to(path.resolve())]
    paths = {"listed": list(map(str, listed)), "seen": list(map(str, seen))}
    files = _files(**paths)
    return {
        "declared": declared.model_dump(mode="json"),
        "paths": paths,
        "stamps": _stamps(files),
        # By name and not by path, so that a moved workspace keeps its predictions.
        "hashes": [[file.name, sha256_of(file)] for file in files],
    }
