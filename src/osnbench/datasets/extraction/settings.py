"""The `faces:` and `motion:` blocks of params.yaml."""

from pydantic import Field

from osnbench.core.settings import Settings
from osnbench.transforms.faces import DetectorName
from osnbench.transforms.motion import MotionKind


class FaceSettings(Settings):
    detector: DetectorName = "blazeface"
    max_size: int = Field(default=256, ge=32, le=1024)  # larger crops are shrunk; none is enlarged
    margin: float = Field(default=1.68, ge=1, le=3)  # a crop's side over its face's, as in ST-DDL


class MotionSettings(Settings):
    kind: MotionKind = "rigid"
