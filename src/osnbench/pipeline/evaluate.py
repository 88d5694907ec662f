"""The whole benchmark for one detector, from a script or notebook."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd
from filelock import FileLock
from platformdirs import user_cache_path

from osnbench.benchmark.answers import Answers
from osnbench.benchmark.predict.predictors import Predictor, declared_predictor
from osnbench.benchmark.predict.running import Predictions
from osnbench.benchmark.predict.tables import describe_run, stored_answers, write_tables
from osnbench.benchmark.predict.videos import channel_videos
from osnbench.benchmark.scoring import score
from osnbench.core.console import warn
from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key
from osnbench.core.schemas.manifest import ORIGINAL
from osnbench.core.store import Store
from osnbench.datasets.extraction import FaceSettings, extract
from osnbench.datasets.extraction.motion import cache_motion
from osnbench.datasets.extraction.settings import MotionSettings
from osnbench.datasets.index import default_name, index_dataset
from osnbench.datasets.planning import plan
from osnbench.datasets.settings import DatasetSettings
from osnbench.models.adapters.checked import CheckedDetector
from osnbench.models.adapters.loading import load_source
from osnbench.models.entries import ModelEntry, choose_protocol
from osnbench.pipeline.params import Params
from osnbench.transforms.channels import load_channels


def evaluate(
    detector: Any,
    dataset: str | PathLike,
    channels: Sequence[str] | str | None = None,
    *,
    split: Literal["auto", "test"] = "auto",
    protocol: str | None = None,
    name: str | None = None,
    out: str | PathLike | None = None,
    cache: str | PathLike | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Score `detector` on a dataset's test videos in each channel, and return the metrics.

    detector  an object with `predict`, a function of a clip, the folder of a trained model, or
              an entry as in params.yaml, such as {"huggingface": "my-classifier"}
    dataset   a folder or table in any known layout
    channels  by default the four platforms; the original is always scored
    split     "test" takes every video, whatever split it belongs to
    out       a folder for the tables of predictions, tracks, pixels and metrics
    cache     where transcodes and faces are kept for the next call; predictions never are
    """
    checked = _checked(detector)
    spec = checked.declared.spec
    asked = {
        "channels": [channels] if isinstance(channels, str) else channels,
        "protocol": protocol,
    }
    params = Params.parse({k: v for k, v in asked.items() if v is not None}, "evaluate")
    protocol = choose_protocol(protocol or spec.protocol, spec.length, params.protocol)
    predictor = declared_predictor(
        name or _name(detector), params.seed, protocol, checked.declared, "", lambda: checked
    )
    faces = FaceSettings.parse(
        {
            "max_size": max(spec.size, params.faces.max_size),
            "margin": max(spec.margin or 1, params.faces.margin),
        },
        "the detector's crops",
    )
    root = Path(dataset).expanduser().resolve()
    settings = DatasetSettings.parse({"root": str(root), "split": split}, "evaluate")
    home = Path(cache).expanduser().resolve() if cache else user_cache_path("osnbench") / "evaluate"
    home = home / content_key(str(root))
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        answers = _answer(predictor, settings, params.channels, faces, home, jobs)
    scores = score(answers, params.score, jobs)
    for message in scores.polarity_warnings():
        warn(message)
    if out:
        answers.write(Path(out).expanduser())
        scores.write(Path(out).expanduser())
    return scores.metrics


def _answer(
    predictor: Predictor,
    dataset: DatasetSettings,
    channel_names: list[str],
    faces: FaceSettings,
    home: Path,
    jobs: int | None,
) -> Answers:
    store, data, root = Store(home / "store"), home / "data", dataset.location(home)
    channels = load_channels(name for name in channel_names if name != ORIGINAL)
    manifest = index_dataset(default_name(root), dataset, base=home, store=store, jobs=jobs)
    planned = plan(manifest, channels, [predictor.protocol])
    if not (planned := [video for video in planned if video.row["split"] == "test"]):
        raise OsnbenchError(f'{root} has no test videos; pass split="test" to use every video')
    videos = list(channel_videos(planned, store, extract(planned, faces, store, data, jobs)))
    if predictor.spec.motion:
        cache_motion(MotionSettings(), store, data, jobs)
    provenance = describe_run({predictor.name: predictor.provenance}, channels, faces, manifest)
    # An object in memory can change without a trace, so its answers are never kept.
    with TemporaryDirectory() as scratch, Store(Path(scratch)).records("predictions") as stored:
        predictions = Predictions(stored, data)
        predictions.compute_here(predictor, videos)
        write_tables(stored_answers(predictions, predictor, videos), Path(scratch), provenance)
        return Answers.read(Path(scratch))


def _checked(detector: Any) -> CheckedDetector:
    if isinstance(detector, str | PathLike):
        from osnbench.models.trained import load_trained

        return CheckedDetector(load_trained(Path(detector).expanduser()))
    if not isinstance(detector, Mapping):
        return CheckedDetector(detector)
    entry = ModelEntry.parse(detector, "the detector")
    if entry.way_in not in ("detector", "huggingface", "onnx"):
        raise OsnbenchError(
            "evaluate takes `detector`, `huggingface` or `onnx`. A recipe is trained in a "
            "workspace first, and a score file goes to `osnbench score`"
        )
    return load_source(entry, Path.cwd())


def _name(detector: Any) -> str:
    if isinstance(detector, Mapping):
        detector = detector[ModelEntry(**detector).way_in].rpartition(":")[2]
    if isinstance(detector, str | PathLike):
        return Path(detector).name
    return getattr(detector, "__name__", type(detector).__name__)
