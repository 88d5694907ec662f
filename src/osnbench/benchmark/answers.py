"""The three tables of what detectors answered, as one value."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from osnbench.core.schemas.results import PIXELS, PREDICTIONS, TRACKS
from osnbench.core.tables import TableFormat


@dataclass(frozen=True)
class Answers:
    predictions: pd.DataFrame
    tracks: pd.DataFrame = field(default_factory=lambda: TRACKS.table([]).to_pandas())
    pixels: pd.DataFrame = field(default_factory=lambda: PIXELS.table([]).to_pandas())
    provenance: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def files(folder: Path) -> list[tuple[TableFormat, Path]]:
        return [
            (table, folder / f"{table.name}.parquet") for table in (PREDICTIONS, TRACKS, PIXELS)
        ]

    @classmethod
    def read(cls, folder: Path) -> "Answers":
        tables = {table.name: table.read(path) for table, path in cls.files(folder)}
        return cls(**tables, provenance=PREDICTIONS.provenance(folder / "predictions.parquet"))

    def write(self, folder: Path) -> None:
        for table, path in self.files(folder):
            table.write(getattr(self, table.name), path, self.provenance)
