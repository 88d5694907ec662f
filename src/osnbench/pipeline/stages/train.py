"""Trains each recipe under `models:` on the train split and selects on the val split."""

import shutil
from typing import Any

import pandas as pd

from osnbench.core.files import write_json, write_text
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.clips import FaceTables
from osnbench.models.training.corpus import Corpus
from osnbench.models.training.job import VERSION, TrainingJob
from osnbench.models.training.saved import CARD
from osnbench.pipeline.plan import workspace_models
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.channels import load_channels

_CURVES = ["model", "member", "step", "loss", "val_auc", "val_crop_iou"]
_METRICS = ["val_auc", "val_crop_iou", "threshold"]


def fingerprint(workspace: Workspace) -> dict[str, Any]:
    models = {
        model.name: [model.recipe.model_dump(mode="json"), model.seed, model.protocol]
        for model in workspace_models(workspace)
        if model.recipe
    }
    return {"version": VERSION, "models": models}


def run(workspace: Workspace) -> None:
    tables, manifest = FaceTables(workspace.data), MANIFEST.read(workspace.manifest)
    jobs = []
    for model in workspace_models(workspace):
        if model.recipe:
            channels = load_channels(model.train_channels, workspace.channel_profiles)
            corpus = Corpus.select(tables, manifest, workspace.store, channels, model.protocol)
            jobs.append(TrainingJob(model.name, model.recipe, model.seed, corpus, workspace.store))
    for job in jobs:
        if not job.weights.exists():
            job.check()
    workspace.models.mkdir(exist_ok=True)
    cards = {job.name: job.deliver(workspace.models / job.name, workspace.jobs) for job in jobs}
    # The store still holds the weights of a model that has left the parameters.
    for card in list(workspace.models.glob(f"*/{CARD}")):
        if card.parent.name not in cards:
            shutil.rmtree(card.parent)
    _write_summaries(workspace, cards)


def _write_summaries(workspace: Workspace, cards: dict[str, dict[str, Any]]) -> None:
    """For `dvc metrics show` and `dvc plots show`."""
    metrics = {
        name: {metric: card[metric] for metric in _METRICS if card[metric] is not None}
        for name, card in cards.items()
    }
    write_json(workspace.results / "training.json", metrics)
    rows = [
        {"model": name, "member": member, **row}
        for name, card in cards.items()
        for member, history in enumerate(card["history"], 1)
        for row in history
    ]
    curves = pd.DataFrame(rows, columns=_CURVES)
    write_text(workspace.results / "training.csv", curves.to_csv(index=False))
