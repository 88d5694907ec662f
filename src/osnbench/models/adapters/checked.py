"""Any detector behind one interface that lets no doubtful answer through."""

import re
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from osnbench.core.errors import OsnbenchError, VideoError
from osnbench.core.settings import Settings
from osnbench.models.adapters.code import LIBRARY_FOLDERS
from osnbench.models.protocol import Aggregation, Clip, InputSpec, Output, Video

# Single-precision softmax and resizing can overshoot 0 or 1 by this much.
_ROUNDING = 1e-5
_FOLDERS = re.compile(r"(?<![\w/])/(?:[^/'\"\s]+/)+")


class DetectorError(VideoError):
    """The detector misbehaved. It may not the next time, so this is never stored as a result."""


class Declaration(Settings):
    """The optional attributes of a detector, validated and with their defaults."""

    spec: InputSpec = InputSpec()
    aggregation: Aggregation = Aggregation()
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    localizes: bool = False
    card: dict[str, JsonValue] = Field(default_factory=dict)

    @classmethod
    def of(
        cls, detector: Any, input: dict[str, Any] | None = None, **replaced: Any
    ) -> "Declaration":
        values = {key: getattr(detector, key, None) for key in cls.model_fields}
        values = {
            key: value for key, value in (*values.items(), *replaced.items()) if value is not None
        }
        if input:
            spec = values.get("spec") or {}
            values["spec"] = (spec.model_dump() if isinstance(spec, BaseModel) else spec) | input
        return cls.parse(values, "what the detector declares")


class CheckedDetector:
    def __init__(
        self,
        detector: Any,
        declared: Declaration | None = None,
        context: Callable[[], AbstractContextManager] = nullcontext,
    ) -> None:
        self.declared = declared or Declaration.of(detector)
        self._context = context
        self._predict = getattr(detector, "predict", detector)
        self._predict_batch = getattr(detector, "predict_batch", None)
        if isinstance(detector, type):
            raise OsnbenchError(f"expected a detector, not its class; write {detector.__name__}()")
        if not (callable(self._predict) or self._predict_batch):
            raise OsnbenchError(
                f"expected an object with a `predict` method, not a {type(detector).__name__}"
            )

    def answer(self, samples: Sequence[Clip] | Sequence[Video]) -> list[Output]:
        """For each clip, scores of shape (T,) and masks of (T, H, W) or None, all from 0 to 1."""
        if self.declared.spec.audio_required and samples[0].audio is None:
            raise VideoError("no audio track")
        try:
            with self._context():
                if self._predict_batch:
                    answers = list(self._predict_batch(list(samples)))
                else:
                    answers = [self._predict(sample) for sample in samples]
        except VideoError:
            raise
        except (Exception, SystemExit) as error:
            # This goes into tables that get published, so it names no folder.
            reason = _FOLDERS.sub("", describe_error(error))
            raise DetectorError(f"the detector raised {reason}") from error
        if len(answers) != len(samples):
            raise DetectorError(f"the detector gave {len(answers)} answers to {len(samples)} clips")
        return list(map(self._checked, answers, samples))

    def _checked(self, answer: Any, sample: Clip | Video) -> Output:
        if isinstance(answer, dict) and "scores" in answer:
            answer = Output(answer["scores"], answer.get("masks"))
        scores = _probabilities(getattr(answer, "scores", answer), "scores")
        frames = len(sample.images) if isinstance(sample, Clip) else 1
        if scores.shape not in [(), (1,), (1, 1), (frames,), (frames, 1)]:
            expected = f"one number or {frames}, one a frame" if frames > 1 else "one number"
            raise DetectorError(
                f"the detector returned scores of shape {scores.shape}; expected {expected}"
            )
        masks = self._checked_masks(getattr(answer, "masks", None), frames)
        return Output(np.broadcast_to(scores.ravel(), frames).astype(np.float64), masks)

    def _checked_masks(self, masks: Any, frames: int) -> np.ndarray | None:
        if (masks is not None) != self.declared.localizes:
            raise DetectorError(
                "the detector returned no masks, though it declares `localizes`"
                if masks is None
                else "the detector returned masks; declare `localizes = True` to have them scored"
            )
        if masks is None:
            return None
        masks = _probabilities(masks, "masks")
        if masks.ndim == 4 and masks.shape[1] == 1:
            masks = masks[:, 0]
        if masks.ndim != 3 or len(masks) != frames or not masks.size:
            raise DetectorError(
                f"the detector returned masks of shape {masks.shape}; "
                f"expected ({frames}, height, width)"
            )
        return masks.astype(np.float32, copy=False)


def describe_error(error: BaseException) -> str:
    """One line, with the last place that the error passed in the detector's own code."""
    places = traceback.extract_tb(error.__traceback__)
    own = [
        place for place in places if not place.filename.startswith((*LIBRARY_FOLDERS, "<frozen"))
    ]
    place = (own or places)[-1]
    message = " ".join(str(error).split())[:300]
    return f"{type(error).__name__}: {message} ({Path(place.filename).name}, line {place.lineno})"


def _probabilities(value: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(value.detach().cpu().double() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise DetectorError(
            f"the detector returned {what} of type {type(value).__name__}; expected numbers"
        )
    if np.isnan(array).any():
        raise DetectorError(f"the detector returned NaN among its {what}")
    if ((array < -_ROUNDING) | (array > 1 + _ROUNDING)).any():
        raise DetectorError(
            f"the detector returned {what} outside 0 to 1; expected probabilities, not logits"
        )
    return array.clip(0, 1)
