"""The parts of the page that come from a workspace's data and not from its scores."""

from collections.abc import Collection, Sequence
from pathlib import Path

from osnbench.benchmark.audit.record import RECORD_FILE, SHEET_FILE, Audit
from osnbench.datasets.clips import FaceTables
from osnbench.reports.gallery import build_gallery
from osnbench.reports.page import Evidence
from osnbench.reports.tiles import picture_url
from osnbench.reports.views import View


def gather_evidence(
    views: Sequence[View], faces: FaceTables, results: Path, protocol: str, shown: Collection[str]
) -> Evidence:
    """Only the datasets in `shown` appear in pictures."""
    audit = Audit.read(results / RECORD_FILE)
    # The sheet is one picture of every dataset.
    is_shown = all(dataset.summary.dataset in shown for dataset in audit.datasets)
    sheet = picture_url((results / SHEET_FILE).read_bytes()) if is_shown else None
    pictured = [view for view in views if view.dataset in shown]
    return Evidence(audit, sheet, build_gallery(pictured, faces, results, protocol))
