"""An audit as text for a terminal."""

from osnbench.benchmark.audit.record import Audit, DatasetAudit, VideoSet

_MOST_LISTED = 20
_CUES_SHOWN = {"found": 4, "none": 1, "too few videos": 0}


def audit_lines(audit: Audit) -> list[str]:
    lines = [line for dataset in audit.datasets for line in _dataset_lines(dataset)]
    lines += _set_lines("Overlaps between splits", audit.overlaps)
    lines += _set_lines("Look-alikes in two splits", audit.look_alikes)
    lines += _set_lines("Duplicates", audit.duplicates)
    lines += ["", "Findings:" if audit.findings else "Findings: none"]
    for finding in audit.findings:
        dataset = f"{finding.dataset}: " if finding.dataset else ""
        lines.append(f"  {finding.level}: {dataset}{finding.message}")
    return lines


def _dataset_lines(dataset: DatasetAudit) -> list[str]:
    lines = dataset.summary.lines()
    lines += [
        f"  faces, {row.label or 'unlabelled'} in {row.channel}: {row.videos_with_face:,} of "
        f"{row.videos:,} videos, {row.frames_with_face:,} of {row.frames:,} frames"
        for row in dataset.coverage
    ]
    for shortcut in dataset.shortcuts:
        lines.append(f"  shortcut in {shortcut.scope}: {shortcut.verdict}")
        for cue in shortcut.cues[: _CUES_SHOWN[shortcut.verdict]]:
            values = f" (real: {cue.real}; fake: {cue.fake})" if cue.real else ""
            lines.append(f"    {cue.name}: AUC {cue.auc:.2f}, p = {cue.p_value:.2g}{values}")
    return [*lines, ""]


def _set_lines(title: str, sets: list[VideoSet]) -> list[str]:
    lines = [f"{title}: {len(sets) or 'none'}"]
    for one in sets[:_MOST_LISTED]:
        shown = one.videos if len(one.videos) <= 3 else [*one.videos[:2], one.videos[-1]]
        names = ", ".join(f"{v.dataset}: {v.video_id} ({v.split or 'left out'})" for v in shown)
        more = f" and {len(one.videos) - 3:,} more" if len(one.videos) > 3 else ""
        lines.append(f"  same {one.shared}: {names}{more}")
    return lines + (["  --json lists them all."] if len(sets) > _MOST_LISTED else [])
