"""Indexing and auditing at DFDC's size, and how often the shortcut check errs.

    python speed/indexing.py [ROOT ...]

Each ROOT is a real dataset, which is indexed twice to show what the store saves.
"""

import json
import os
import resource
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from osnbench.benchmark.audit.checks import audit
from osnbench.benchmark.audit.shortcuts import check_shortcuts
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.core.store import Store
from osnbench.datasets.index import Index, index_datasets, raw_state
from osnbench.datasets.settings import DatasetSettings

VIDEOS, REALS, PARTS = 119_154, 19_154, 50
TRIALS = 100


@contextmanager
def timed(what):
    start = sum(os.times()[:4])
    yield
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what}: {sum(os.times()[:4]) - start:.2f} CPU s, peak so far {peak_mb:.0f} MB")


def write_stand_ins(root):
    for part in range(PARTS):
        folder = root / f"dfdc_train_part_{part}"
        folder.mkdir()
        names = [f"{number:010}.mp4" for number in range(part, VIDEOS, PARTS)]
        reals = names[: len(range(part, REALS, PARTS))]
        listed = {
            name: {"label": "FAKE", "original": reals[number % len(reals)]}
            for number, name in enumerate(names)
        } | {name: {"label": "REAL"} for name in reals}
        (folder / "metadata.json").write_text(json.dumps(listed))
        for name in names:
            (folder / name).touch()


def random_streams(count, rng):
    height = rng.choice([480, 720, 1080], count)
    return {
        "status": "ok",
        "height": height,
        "width": height * 16 // 9,
        "fps": rng.choice([24, 25, 30], count),
        "duration_s": rng.uniform(3, 20, count),
        "bitrate_kbps": height * rng.lognormal(0, 0.4, count),
        "has_audio": rng.random(count) < 0.5,
        "codec": "h264",
    }


def share_found(per_class, fake_bitrate, rng):
    """Unpaired reals and fakes from one distribution, but for a factor on the fakes' bitrate."""
    found = 0
    for _ in range(TRIALS):
        rows = pd.DataFrame(random_streams(2 * per_class, rng))
        rows.loc[per_class:, "bitrate_kbps"] *= fake_bitrate
        ids = rows.index.astype(str)
        rows = rows.assign(video_id=ids, group=ids, label=np.repeat(["real", "fake"], per_class))
        rows = MANIFEST.table(rows.assign(channel="original", split="test")).to_pandas()
        found += check_shortcuts(rows)[0].verdict == "found"
    return found / TRIALS


def main(scratch):
    rng = np.random.default_rng(0)
    write_stand_ins(scratch)
    settings = DatasetSettings(root=".")
    with timed(f"index {VIDEOS:,} empty files"):
        built = index_datasets({"dfdc": settings}, base=scratch)
    with timed("check them for changes"):
        raw_state(settings, scratch)
    hashes = [rng.bytes(32).hex() for _ in range(VIDEOS)]
    rows = built.manifest.assign(**random_streams(VIDEOS, rng), sha256=hashes, picture_hash=hashes)
    with timed("audit them, with random stream parameters and no faces"):
        audit(Index(rows, built.provenance), None)
    for root in sys.argv[1:]:
        for run in ("first", "second"):
            with timed(f"index {root}, {run} run"):
                datasets = {"set": DatasetSettings(root=root)}
                index_datasets(datasets, base=Path(), store=Store(scratch / ".store"), jobs=1)
    for size in (12, 50):
        alike, halved = (share_found(size, factor, rng) for factor in (1, 0.5))
        print(f"{size} a class: shortcut in {alike:.0%} if alike, {halved:.0%} at half the bitrate")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
