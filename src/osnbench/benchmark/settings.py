"""The `score:` section of params.yaml."""

from pydantic import Field

from osnbench.core.settings import Settings


class ScoreSettings(Settings):
    resamples: int = Field(default=1000, ge=200, le=20_000)
    seed: int = Field(default=0, ge=0)
