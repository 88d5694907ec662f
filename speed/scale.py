"""Time and peak memory of each stage as the number of videos, or their length, grows.

python speed/scale.py videos 500 5000
python speed/scale.py seconds 10 100
python speed/scale.py idle 100000
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from osnbench.pipeline.stages import STAGES

OSNBENCH = [sys.executable, "-m", "osnbench"]
PARAMS = """
datasets: {clips: {root: clips, split: test}}
channels: [whatsapp]
protocol: clips1x2
models: {brightness: {detector: "brightness:Brightness"}}
"""
DETECTOR = """
class Brightness:
    spec = {"size": 64}

    def predict(self, clip):
        return clip.images.mean() / 255
"""


def make_workspace(root: Path, size: tuple[int, int], frames: int, videos: int, empty: int) -> None:
    # In another process, since a child's peak memory starts from that of its parent.
    with ProcessPoolExecutor(1) as other:
        other.submit(write_workspace, root, size, frames, videos, empty).result()


def write_workspace(
    root: Path, size: tuple[int, int], frames: int, videos: int, empty: int
) -> None:
    import numpy as np

    from osnbench.datasets.demo.scenes import scene
    from osnbench.media.encode import VideoWriter

    subprocess.run([*OSNBENCH, "init", root], check=True, capture_output=True)
    (root / "params.yaml").write_text(PARAMS)
    (root / "brightness.py").write_text(DETECTOR)
    rng = np.random.default_rng(0)
    pictures = [picture for picture, _ in scene(rng, *size, 25, min(frames, 25))]
    with VideoWriter(model := root / "model.mp4", 25) as writer:
        for picture in islice(cycle(pictures), frames):
            writer.write(picture)
    content = model.read_bytes()
    for number in range(videos + empty):
        path = root / "clips" / ("real", "fake")[number % 2] / f"{number:06d}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        # An empty box at the end gives each copy its own hash, so that none shares work.
        path.write_bytes(
            content + b"\0\0\0\x0cfree" + number.to_bytes(4) if number < videos else b""
        )


def add_shards(root: Path, videos: int) -> None:
    """As many files as five channels of these videos would have, since DVC looks at each."""
    for table in ("faces", "frames", "motion"):
        for number in range(5 * videos // 100):
            (root / "data" / table / f"stand-in-{number}").write_text(f"{table} {number}")
    commit = [sys.executable, "-m", "dvc", "commit", "--force"]
    subprocess.run(commit, cwd=root, check=True, capture_output=True)


def measured(root: Path, *arguments: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and the largest process's peak megabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen([*OSNBENCH, *arguments], cwd=root, **quiet).pid, 0)
    if status:
        sys.exit(f"osnbench {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(name: str, figures: tuple[float, float, float]) -> None:
    print("{:<22}{:8.2f} s wall {:8.2f} s CPU {:6.0f} MB".format(name, *figures), flush=True)


def main(kind: str, amount: int, root: Path) -> None:
    print(f"{amount} {kind}")
    if kind == "idle":
        make_workspace(root, (192, 144), 4, 2, amount - 2)
        report("first run", measured(root, "run"))
        add_shards(root, amount)
        report("run with nothing to do", measured(root, "run"))
        report("--help", measured(root, "--help"))
        return
    if kind == "videos":
        make_workspace(root, (192, 144), 4, amount, 0)
    else:
        make_workspace(root, (1280, 720), 25 * amount, 2, 0)
    for stage in STAGES:
        report(stage, measured(root, "stage", stage))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["videos", "seconds", "idle"])
    parser.add_argument("amounts", nargs="+", type=int)
    given = parser.parse_args()
    for amount in given.amounts:
        with TemporaryDirectory() as folder:
            main(given.kind, amount, Path(folder))
