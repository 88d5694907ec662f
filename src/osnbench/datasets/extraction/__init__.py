"""From planned videos to the tables of faces, frames and motion."""

from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.datasets.extraction.tables import extract

__all__ = ["FaceSettings", "extract"]
