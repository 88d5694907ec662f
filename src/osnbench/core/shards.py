"""A store of table entries that are packed into Parquet shards.

Workers write an entry as a small file of its own. `pack` then moves the entries that a run wants
into shards, one row group each, and moves the rest back out. So an entry lies on disk once, the
shards hold nothing stale, and nothing is computed twice when parameters change and change back.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import atomic_path
from osnbench.core.store import Store
from osnbench.core.tables import Rows, TableFormat

_ENTRIES_PER_SHARD = 128
_SHARD_PATTERN = "*-[0-9][0-9][0-9][0-9][0-9].parquet"


def assign_shards(partitions: Mapping[str, str]) -> dict[str, str]:
    """Each key's shard, given its partition. One more key usually changes only one shard."""
    sizes = Counter(partitions.values())
    return {
        key: f"{partition}-{int(key, 16) % _shard_count(sizes[partition]):05d}.parquet"
        for key, partition in partitions.items()
    }


def _shard_count(entries: int) -> int:
    return 1 << ((entries - 1) // _ENTRIES_PER_SHARD).bit_length()


class Shard:
    """An open shard, or a loose entry, which is a shard of one."""

    def __init__(self, table_format: TableFormat, path: Path) -> None:
        self._path = path
        self.keys: list[str] = table_format.provenance(path).get("keys", [])
        # Mapped, so that forked loaders do not share a file position.
        self._file = pq.ParquetFile(path, memory_map=True, page_checksum_verification=True)

    def read(self, key: str, columns: list[str] | None = None) -> pa.Table:
        try:
            return self._file.read_row_group(self.keys.index(key), columns, use_threads=False)
        except (OSError, pa.ArrowException):
            raise OsnbenchError(
                f"{self._path} is damaged. Delete it, and the next run makes it again."
            ) from None


@dataclass(frozen=True)
class ShardedTable:
    format: TableFormat
    folder: Path
    store: Store

    def put(self, key: str, rows: Rows) -> None:
        self._write(self._loose_path(key), [key], [self.format.table(rows)])

    def locate(self, keys: Iterable[str]) -> dict[str, Path]:
        """The file that holds each of those keys that are stored. A damaged file holds none."""
        packed = {key: path for path, held in self._packed().items() for key in held}
        located = {}
        for key in keys:
            if key in packed:
                located[key] = packed[key]
            elif self._keys_in(self._loose_path(key)):
                located[key] = self._loose_path(key)
        return located

    def pack(self, shard_of: Mapping[str, str]) -> None:
        """Make the folder hold exactly these entries, each in the shard that is named for it."""
        wanted: dict[Path, list[str]] = defaultdict(list)
        for key in sorted(shard_of):
            wanted[self.folder / shard_of[key]].append(key)
        self.folder.mkdir(parents=True, exist_ok=True)
        packed = self._packed()
        for path, held in packed.items():
            if held != wanted.get(path):
                self._unpack(path, held)
        for path, keys in wanted.items():
            if packed.get(path) != keys:
                entries = (Shard(self.format, self._loose_path(key)).read(key) for key in keys)
                self._write(path, keys, entries)
                with self.store.records(f"{self.format.name}-shards") as intact:
                    intact.put(path.name, _state(path))
            for key in keys:
                self._loose_path(key).unlink(missing_ok=True)

    def _unpack(self, path: Path, keys: list[str]) -> None:
        if keys:
            shard = Shard(self.format, path)
            for key in keys:
                self._write(self._loose_path(key), [key], [shard.read(key)])
        path.unlink()

    def _write(self, path: Path, keys: list[str], entries: Iterable[pa.Table]) -> None:
        schema = self.format.stamped_schema({"keys": keys})
        with (
            atomic_path(path) as partial,
            # PNG is compressed already, and a footer full of statistics is slow to open.
            pq.ParquetWriter(
                partial,
                schema,
                compression="none",
                write_statistics=False,
                write_page_checksum=True,
            ) as writer,
        ):
            for entry in entries:
                writer.write_table(entry, row_group_size=max(len(entry), 1))

    def _packed(self) -> dict[Path, list[str]]:
        packed = {}
        with self.store.records(f"{self.format.name}-shards") as intact:
            for path in sorted(self.folder.glob(_SHARD_PATTERN)):
                # Reading a shard through is slow, so only one that has been touched is checked.
                is_touched = intact.get(path.name) != _state(path)
                packed[path] = self._keys_in(path, check=is_touched)
                if not packed[path] and intact.get(path.name) is None:
                    raise OsnbenchError(f"{path} is damaged or is not osnbench's; move it away")
                if packed[path] and is_touched:
                    intact.put(path.name, _state(path))
        return packed

    def _keys_in(self, path: Path, check: bool = True) -> list[str]:
        try:
            shard = Shard(self.format, path)
            for key in shard.keys if check else ():
                shard.read(key)
        except OsnbenchError:
            return []
        return shard.keys

    def _loose_path(self, key: str) -> Path:
        return self.store.path(self.format.name, key, ".parquet")


def _state(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
