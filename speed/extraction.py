"""Face extraction against DeepfakeBench's recipe, in CPU time. Needs the `speed` extra (dlib).

python speed/extraction.py VIDEO... [--protocol frames32] [--channels]

The baseline is written from a description of that recipe: decode every frame, run dlib's HOG
detector with one upsampling on 32 of them, crop the largest face to 256 px, detect again in the
crop, and save a PNG. It leaves out the landmark model, which favours the baseline.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import dlib
import numpy as np
from clock import cpu_seconds
from transcode import CHANNELS, run_ffmpeg

from osnbench.core.schemas.faces import EXTRACTIONS
from osnbench.transforms.images import crop

FRAMES = 32


def baseline(video: Path, out: Path, found: list[int]) -> None:
    detect = dlib.get_frontal_face_detector()
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    wanted = set(np.linspace(0, count - 1, FRAMES, dtype=int))
    for index in range(count):
        is_read, frame = capture.read()
        if is_read and index in wanted and (faces := detect(frame[..., ::-1].copy(), 1)):
            face = max(faces, key=lambda box: box.area())
            x, y, half = face.center().x, face.center().y, round(0.65 * face.width())
            cropped = cv2.resize(crop(frame, (x - half, y - half, x + half, y + half)), (256, 256))
            if detect(cropped[..., ::-1].copy(), 1):
                cv2.imwrite(str(out / f"{index}.png"), cropped)
                found.append(index)


def baseline_in_channels(video: Path, out: Path, found: list[int]) -> None:
    run_ffmpeg(video, out)
    for path in (video, *(out / f"{channel.name}.mp4" for channel in CHANNELS)):
        baseline(path, out, found)


def bare_decode(video: Path) -> None:
    with av.open(video) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass


def command(videos: list[Path], out: Path, options: list[str]) -> None:
    arguments = ["faces", *videos, "--out", out, "--jobs", "1", *options]
    subprocess.run([sys.executable, "-m", "osnbench", *arguments], check=True, capture_output=True)


def workspace(videos: list[Path], root: Path, protocol: str, channels: list[str]) -> float:
    """`dvc repro` as far as the motion stage."""
    osnbench = partial(subprocess.run, check=True, capture_output=True)
    osnbench([sys.executable, "-m", "osnbench", "init", root])
    (root / "videos.csv").write_text("path,label\n" + "".join(f"{path},real\n" for path in videos))
    (root / "params.yaml").write_text(
        f"datasets: {{clips: {{root: videos.csv, split: test}}}}\n"
        f"protocol: {protocol}\nchannels: {channels}\n"
    )
    run = [sys.executable, "-m", "osnbench", "run", "--until", "motion", "--jobs", "1"]
    return cpu_seconds(lambda: osnbench(run, cwd=root))


def measure(video: Path, scratch: Path, protocol: str, channels: list[str]) -> float:
    """Print one video's figures and return the baseline's time."""
    options = ["--protocol", protocol, *(f"--channel={name}" for name in channels)]
    found: list[int] = []
    theirs = cpu_seconds(
        lambda: (baseline_in_channels if channels else baseline)(video, scratch, found)
    )
    # A second name for the video costs the same work again, without the start-up.
    (twin := scratch / f"twin{video.suffix}").write_bytes(video.read_bytes() + b"\0")
    one = cpu_seconds(lambda: command([video], scratch / "one", options))
    further = cpu_seconds(lambda: command([video, twin], scratch / "two", options)) - one
    table = EXTRACTIONS.read(scratch / "one" / "extractions.parquet")
    print(
        f"{video.name}: baseline {theirs:.1f} s, faces in {len(found)} frames; "
        f"osnbench {further:.2f} s a video (+{one - further:.1f} s to start), faces in "
        f"{table['n_frames_with_face'].sum()} of {table['n_frames'].sum()}; "
        f"{theirs / further:.1f}x less; "
        f"{further / cpu_seconds(lambda: bare_decode(video)):.2f}x a bare decode",
        flush=True,
    )
    return theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--protocol", default="frames32")
    parser.add_argument("--channels", action="store_true", help="also the four platforms")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    names = [channel.name for channel in CHANNELS] if given.channels else []
    total = 0.0
    for path in given.videos:
        with TemporaryDirectory() as folder:
            total += measure(path, Path(folder), given.protocol, names)
    with TemporaryDirectory() as folder:
        ours = workspace(given.videos, Path(folder), given.protocol, names)
    print(f"All through dvc repro, start-up included: {ours:.1f} s; {total / ours:.1f}x less")
