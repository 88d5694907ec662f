"""The leaderboard page, with its tables and figures as files."""

from typing import Any

from osnbench.pipeline.workspace import Workspace

VERSION = 1


def fingerprint(workspace: Workspace) -> Any:
    return {"version": VERSION}


def run(workspace: Workspace) -> None:
    from osnbench.benchmark.scoring.scores import Scores
    from osnbench.core.schemas.results import PREDICTIONS
    from osnbench.reports.report import write_report
    from osnbench.reports.views import cut_into_views

    scores = Scores.read(workspace.results)
    predictions = PREDICTIONS.read(workspace.results / "predictions.parquet")
    write_report(scores, cut_into_views(scores, predictions), workspace.results)
