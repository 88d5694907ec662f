"""The leaderboard page, with its tables and figures as files."""

from typing import Any

from osnbench.pipeline.workspace import Workspace

VERSION = 2


def fingerprint(workspace: Workspace) -> Any:
    return {"version": VERSION}


def run(workspace: Workspace) -> None:
    # Here, so that the fingerprint stage does not pay for matplotlib.
    from osnbench.benchmark.scoring.scores import Scores
    from osnbench.core.schemas.results import PREDICTIONS
    from osnbench.datasets.clips import FaceTables
    from osnbench.reports.evidence import gather_evidence
    from osnbench.reports.report import write_report
    from osnbench.reports.views import cut_into_views

    results, params = workspace.results, workspace.params
    scores = Scores.read(results)
    views = cut_into_views(scores, PREDICTIONS.read(results / "predictions.parquet"))
    faces = FaceTables(workspace.data)
    evidence = gather_evidence(views, faces, results, params.protocol, params.datasets)
    write_report(scores, views, results, evidence)
