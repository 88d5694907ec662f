"""Metrics, intervals and ranks, from the saved answers alone."""

from dataclasses import replace
from typing import Any

from osnbench.benchmark.answers import Answers
from osnbench.benchmark.provenance import describe_datasets
from osnbench.benchmark.scoring import score
from osnbench.benchmark.scoring.definitions import RULES
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.pipeline.workspace import Workspace
from osnbench.reports.dvc_files import write_dvc_files
from osnbench.reports.views import cut_into_views

VERSION = 1


def fingerprint(workspace: Workspace) -> Any:
    return {"version": VERSION, "rules": RULES, "settings": workspace.params.score.model_dump()}


def run(workspace: Workspace) -> None:
    answers = Answers.read(workspace.results)
    manifest = MANIFEST.read(workspace.manifest)
    provenance = answers.provenance | {"datasets": describe_datasets(manifest)}
    scores = score(replace(answers, provenance=provenance), workspace.params.score, workspace.jobs)
    scores.write(workspace.results)
    write_dvc_files(cut_into_views(scores, answers.predictions), workspace.results)
