"""Faces with landmarks and masks against DeepfakeBench's recipe, in CPU time.

python speed/extraction.py VIDEO... [--protocol NAME...] [--channels] [--masks file|derived|none]

Each video is taken for a fake and gets a mask video that covers its faces. For `derived`, the video
is the source of a copy with tinted faces instead.
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import deepfakebench
import numpy as np
from clock import cpu_seconds
from interfaces import copy_as_fakes, each_and_start, osnbench, run_workspace
from transcode import CHANNELS, run_ffmpeg

from osnbench.core.schemas.faces import EXTRACTIONS
from osnbench.media.decode import read_frames
from osnbench.media.encode import VideoWriter
from osnbench.media.probe import probe
from osnbench.transforms.faces.finder import shared_finder
from osnbench.transforms.faces.tracking import track_frames


def through_command(dataset: Path, out: Path, protocol: str, channels: list[str]) -> None:
    options = [f"--channel={name}" for name in channels]
    osnbench("faces", dataset, "--out", out / "data", "--protocol", protocol, "--jobs", 1, *options)


def through_dvc(dataset: Path, out: Path, protocol: str, channels: list[str]) -> None:
    run_workspace(dataset, out, "motion", protocol=protocol, channels=channels)


def mark_faces(video: Path, out: Path, tint: bool) -> Path:
    """Writes the mask of the video's faces, or the video with those faces tinted."""
    with VideoWriter(out, probe(video).rate, crf=23) as writer:
        for picture, faces in track_frames(read_frames(video), shared_finder()):
            mask = np.zeros(picture.shape[:2], np.uint8)
            for face in faces.values():
                cv2.fillConvexPoly(mask, cv2.convexHull(face.landmarks.astype(np.int32)), 255)
            writer.write(cv2.add(picture, (24, 0, 0), picture, mask) if tint else mask)
    return out


def bare_decode(video: Path) -> None:
    with av.open(video) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass


def measure(video: Path, scratch: Path, given: argparse.Namespace) -> None:
    source = video if given.masks == "derived" else None
    fake = mark_faces(video, scratch / "fake.mp4", tint=True) if source else video
    mask = mark_faces(video, scratch / "mask.mp4", tint=False) if given.masks == "file" else None
    channels = [channel.name for channel in CHANNELS] if given.channels else []
    found = []

    def baseline() -> None:
        if channels:
            run_ffmpeg(fake, scratch)
        for path in (fake, *(scratch / f"{name}.mp4" for name in channels)):
            found.append(deepfakebench.extract(path, mask, scratch))

    theirs, decode = cpu_seconds(baseline), cpu_seconds(partial(bare_decode, fake))
    info = probe(fake)
    print(
        f"{video.name} ({info.width}x{info.height}, {info.n_frames} frames): baseline "
        f"{theirs:.1f} s, faces in {sum(found)} frames; a bare decode {decode:.2f} s"
    )
    for copies in (1, 1 + given.copies):
        copy_as_fakes(scratch / str(copies), copies, fake, mask, source)
    for protocol, interface in product(given.protocol, (through_command, through_dvc)):
        name = f"{protocol} {interface.__name__}"

        def run(copies: int, name=name, protocol=protocol, interface=interface) -> None:
            interface(scratch / str(copies), scratch / name / str(copies), protocol, channels)

        ours, start = each_and_start(run, given.copies)
        table = EXTRACTIONS.read(scratch / name / "1/data/extractions.parquet")
        table = table[table["label"] == "fake"]
        print(
            f"  {name}: {ours:.2f} s a video, {theirs / ours:.1f}x less, {ours / decode:.2f}x a "
            f"decode; {start:.1f} s to start; faces in {table['n_frames_with_face'].sum()} "
            f"frames; masks {set(table['mask_kind'])}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--protocol", nargs="+", default=["clips4x8", "frames32"])
    parser.add_argument("--channels", action="store_true", help="also the four platforms")
    parser.add_argument("--masks", choices=["file", "derived", "none"], default="file")
    parser.add_argument("--copies", type=int, default=6, help="further copies of each video")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for path in arguments.videos:
        with TemporaryDirectory() as folder:
            measure(path, Path(folder), arguments)
