"""The files under a dataset's root, listed once for all layouts."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from osnbench.core.errors import OsnbenchError
from osnbench.core.user_tables import TABLE_SUFFIXES

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".flv", ".wmv", ".3gp", ".ogv", ".mxf", ".y4m"}
)
_LIST_SUFFIXES = frozenset({*TABLE_SUFFIXES, ".txt"})
_LITTER = frozenset({"__macosx", "$recycle.bin", "@eadir", "system volume information"})


@dataclass(slots=True)
class File:
    """Layouts read `folders` and `stem`, from which a platform's name has been taken out."""

    path: str
    relative: str  # POSIX, from the root
    folders: tuple[str, ...]
    stem: str
    suffix: str  # in lower case
    channel: str | None = None  # the real channel of a transmitted copy

    @classmethod
    def at(cls, path: Path, root: Path) -> "File":
        relative = Path(os.path.relpath(path, root))
        folders = tuple(map(composed, relative.parent.parts))
        stem, suffix = composed(path.stem), path.suffix.lower()
        return cls(os.path.abspath(path), relative.as_posix(), folders, stem, suffix)  # noqa: PTH100

    @property
    def words(self) -> tuple[str, ...]:
        """The folders' names, each as lower-case words joined by single spaces."""
        return _folder_words(self.folders)

    @property
    def name(self) -> str:
        return self.stem.lower() + self.suffix


@dataclass
class Tree:
    root: Path
    videos: list[File]
    lists: list[File]  # tables and text files, which may hold labels or splits
    table: Path | None = None  # set where the user named a table and not a folder

    @classmethod
    def scan(cls, location: Path) -> "Tree":
        if location.is_file():
            if location.suffix.lower() in VIDEO_SUFFIXES | {".zip", ".tar", ".gz", ".7z", ".rar"}:
                raise OsnbenchError(
                    f"{location} is not a dataset: give an unpacked folder, or a table of videos"
                )
            return cls(location.parent, [], [File.at(location, location.parent)], location)
        if not location.is_dir():
            raise OsnbenchError(f"There is no dataset folder at {location}")
        files = sorted(_walk(str(location), "", (), ()), key=lambda file: file.relative)
        videos = [file for file in files if file.suffix in VIDEO_SUFFIXES]
        return cls(location, videos, [file for file in files if file.suffix in _LIST_SUFFIXES])

    def named(self, name: str) -> list[File]:
        return [file for file in self.lists if file.name == name]

    def mentions(self, word: str, file: File) -> bool:
        """Whether `word` is part of the name of the root or of a folder above `file`."""
        return word in _run_together(self.root, file.folders)


def composed(name: str) -> str:
    """macOS writes an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)


def words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


@cache
def _folder_words(folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(words, folders))


@cache
def _run_together(root: Path, folders: tuple[str, ...]) -> str:
    return "/".join(map(words, (root.name, *folders))).replace(" ", "")


def _walk(
    folder: str, prefix: str, folders: tuple[str, ...], above: tuple[str, ...]
) -> Iterator[File]:
    resolved = os.path.realpath(folder)
    # A link to a folder above would never end.
    if any(Path(ancestor).is_relative_to(resolved) for ancestor in above):
        return
    with os.scandir(folder) as found:
        items = [item for item in found if not item.name.startswith((".", "~$"))]
    for item in items:
        if item.is_dir():
            if item.name.lower() not in _LITTER and item.name != "lost+found":
                inner = (*folders, composed(item.name))
                yield from _walk(item.path, f"{prefix}{item.name}/", inner, (*above, resolved))
            continue
        stem, _, ending = item.name.rpartition(".")
        suffix = f".{ending.lower()}"
        if stem and (suffix in VIDEO_SUFFIXES or suffix in _LIST_SUFFIXES):
            yield File(item.path, prefix + item.name, folders, composed(stem), suffix)
