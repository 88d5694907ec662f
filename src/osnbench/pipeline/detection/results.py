"""What is found in one video. `detect --json` prints this, and the REST API returns it."""

import math
from typing import Literal

from pydantic import BaseModel, Field

Verdict = Literal["fake", "real"]


class ModelCard(BaseModel):
    name: str
    title: str | None = None
    trained_on: list[str] = Field(description="Datasets; empty if the model does not say.")
    demo: bool = Field(description="Trained on the demo corpus, so useless on real video.")
    threshold: float = Field(description="A score above this counts as fake.")
    protocol: str = Field(description="Which frames are looked at.")
    weights: str | None = Field(description="A hash that changes with the model.")
    training: str = Field(description="What it was trained on, as text.")
    summary: str = Field(description="All of this as text, to be shown beside its scores.")

    def verdict(self, score: float) -> Verdict:
        return "fake" if score > self.threshold else "real"


class Track(BaseModel):
    """One face through the video. Faces are found anew in each channel, so numbers may differ."""

    track: int
    score: float
    verdict: Verdict
    n_frames: int = Field(description="How many frames the score comes from.")
    time_s: float = Field(description="When the face was first looked at.")
    box: tuple[int, int, int, int] = Field(
        description="x0, y0, x1, y1 at that time, in pixels of the given video as displayed."
    )
    image: str | None = Field(default=None, description="The face at that time, as a data URL.")
    mask: str | None = Field(
        default=None, description="The same with its predicted mask drawn on it."
    )


class Answer(BaseModel):
    model: str
    channel: str = Field(description="Simulated, unless it is `original`.")
    status: str = Field(description='"ok", or why there is no score, such as "no face found".')
    failed: bool = Field(default=False, description="The channel or the model broke down.")
    score: float | None = Field(default=None, description="From 0 for real to 1 for fake.")
    verdict: Verdict | None = None
    tracks: list[Track] = []


class Overlay(BaseModel):
    model: str
    status: str = Field(description='"ok", or why there is no video.')
    failed: bool = False
    location: str | None = Field(default=None, description="A path or, from the server, a URL.")


class Detection(BaseModel):
    version: Literal[1] = 1
    video: str
    status: str = Field(description='"ok", or why the video could not be examined.')
    width: int | None = None
    height: int | None = None
    duration_s: float | None = None
    models: list[ModelCard] = []
    answers: list[Answer] = Field(default=[], description="One for each model and channel.")
    overlays: list[Overlay] = []


def written(probability: float) -> str:
    """With more digits near 1, where a confident model's scores and threshold all lie."""
    nines = int(-math.log10(1 - probability)) if probability < 1 else 0
    return f"{probability:.{min(max(nines + 2, 3), 9)}f}"
