"""Trains each recipe under `models:` on the train split and selects on the val split."""

from contextlib import suppress
from typing import Any

import pandas as pd

from osnbench.core.files import sha256_of, write_json, write_text
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.clips import FaceTables
from osnbench.datasets.planning import restore_transcodes
from osnbench.models.training.corpus import Corpus
from osnbench.models.training.job import VERSION, TrainingJob
from osnbench.models.training.saved import CARD, WEIGHTS
from osnbench.pipeline.plan import plan_videos, workspace_models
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
    untrained = [job for job in jobs if not job.weights.exists()]
    for job in untrained:
        job.check()
    if any(job.recipe.input.spec.reads_file for job in untrained):
        learnt_from = (video for video in plan_videos(workspace) if video.row["split"] != "test")
        restore_transcodes(learnt_from, workspace.store, workspace.jobs)
    workspace.models.mkdir(exist_ok=True)
    cards = {job.name: job.deliver(workspace.models / job.name, workspace.jobs) for job in jobs}
    _remove_dropped_models(workspace, cards)
    _write_summaries(workspace, cards)


def _remove_dropped_models(workspace: Workspace, cards: dict[str, dict[str, Any]]) -> None:
    """The store still holds their weights. A model that the user put here is left alone."""
    with workspace.store.records("delivered") as delivered:
        for card in list(workspace.models.glob(f"*/{CARD}")):
            folder, weights = card.parent, card.with_name(WEIGHTS)
            if folder.name in cards:
                delivered.put(folder.name, cards[folder.name]["weights_sha256"])
            elif weights.is_file() and delivered.get(folder.name) == sha256_of(weights):
                card.unlink()
                weights.unlink()
                with suppress(OSError):
                    folder.rmdir()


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
