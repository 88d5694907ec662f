"""Finding every face, fitting its 68 anchors and following it through a video."""

from osnbench.transforms.faces.finder import DetectorName, FaceFinder
from osnbench.transforms.faces.landmarks import Face

__all__ = ["DetectorName", "Face", "FaceFinder"]
