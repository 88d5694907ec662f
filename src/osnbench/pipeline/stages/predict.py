"""Runs every model on every test video in every channel."""

from itertools import chain
from typing import Any

from osnbench.benchmark.predict.predictors import check_crops, outside_predictor, trained_predictor
from osnbench.benchmark.predict.running import VERSION, Predictions
from osnbench.benchmark.predict.tables import (
    describe_run,
    imported_answers,
    stored_answers,
    write_tables,
)
from osnbench.benchmark.predict.videos import ChannelVideos
from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.clips import FaceTables
from osnbench.datasets.planning import PLAN_COLUMNS, restore_transcodes
from osnbench.models.adapters.source import locate
from osnbench.pipeline.plan import demand, plan_videos, workspace_models
from osnbench.pipeline.workspace import Workspace


def fingerprint(workspace: Workspace) -> Any:
    models = workspace_models(workspace)
    # Here, so that the mistake shows before hours of transcoding and not after them.
    for model in models:
        if model.spec:
            check_crops(model.name, model.spec, workspace.params.faces)
    return {
        "version": VERSION,
        "demo": workspace.params.demo is not None,
        "imitates": [channel.real_channel for channel in demand(workspace).channels],
        "models": [
            [model.name, model.seed, model.protocol, model.source_key, model.entry.threshold]
            for model in models
        ],
    }


def run(workspace: Workspace) -> None:
    root, models = workspace.root, workspace_models(workspace)
    if not models:
        raise OsnbenchError("params.yaml names no model; `osnbench models` lists the recipes")
    planned = plan_videos(workspace).tests()
    videos = ChannelVideos(planned, workspace.store, FaceTables(workspace.data).extractions)
    if not planned:
        raise OsnbenchError(
            "No video is in a test split; `split: test` in params.yaml makes a whole dataset one"
        )
    described, imported, predictors = {}, [], []
    for model in models:
        if model.entry.scores:
            path = locate(root, model.entry.scores)
            imported.append(imported_answers(model, path, videos))
            described[model.name] = {"scores_file": path.name, "scores_sha256": model.source_key}
        elif model.recipe:
            predictors.append(trained_predictor(model, workspace.models / model.name))
        else:
            predictors.append(outside_predictor(model, root))
    if any(predictor.spec.reads_file for predictor in predictors):
        restore_transcodes(planned, workspace.store, workspace.jobs)
    described |= {predictor.name: predictor.provenance for predictor in predictors}
    provenance = describe_run(
        described,
        demand(workspace).channels,
        workspace.params.faces,
        MANIFEST.read(workspace.manifest, PLAN_COLUMNS),
    )
    with workspace.store.records("predictions") as stored:
        predictions = Predictions(stored, workspace.data)
        predictions.compute(predictors, videos, workspace.jobs)
        answers = (stored_answers(predictions, predictor, videos) for predictor in predictors)
        write_tables(
            chain(*answers, *imported),
            workspace.results,
            provenance | {"demo": workspace.params.demo is not None},
        )
