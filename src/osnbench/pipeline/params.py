"""The contents of a workspace's params.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeInt, field_validator, model_validator

from osnbench.benchmark.settings import ScoreSettings
from osnbench.core.pool import WorkerSettings
from osnbench.core.sampling import DEFAULT_PROTOCOL, ProtocolName
from osnbench.core.schemas.manifest import ORIGINAL
from osnbench.core.settings import Name, Settings
from osnbench.datasets.demo.corpus import DemoSettings
from osnbench.datasets.extraction.settings import FaceSettings, MotionSettings
from osnbench.datasets.settings import DatasetSettings
from osnbench.models.entries import ModelEntry


def _listed_names(value: Any) -> Any:
    """`models: [a, b]` is short for entries with nothing under them."""
    is_names = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return dict.fromkeys(value) if is_names else value


class Params(Settings):
    version: Literal[1] = 1
    seed: NonNegativeInt = 0
    demo: DemoSettings | None = None
    datasets: dict[Name, DatasetSettings] = {}
    channels: list[str] = [ORIGINAL, "facebook", "whatsapp", "tiktok", "wechat"]
    protocol: ProtocolName = DEFAULT_PROTOCOL
    faces: FaceSettings = FaceSettings()
    motion: MotionSettings = MotionSettings()
    models: Annotated[dict[Name, ModelEntry], BeforeValidator(_listed_names)] = {}
    score: ScoreSettings = ScoreSettings()
    workers: WorkerSettings = WorkerSettings()

    @model_validator(mode="before")
    @classmethod
    def _empty_blocks_take_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        blocks = {"datasets", "faces", "motion", "models", "score", "workers"}
        return {key: value for key, value in data.items() if value is not None or key not in blocks}

    @field_validator("channels")
    @classmethod
    def _original_comes_first(cls, names: list[str]) -> list[str]:
        """It is always scored, since every drop is measured from it."""
        return list(dict.fromkeys([ORIGINAL, *(name.strip().lower() for name in names)]))
