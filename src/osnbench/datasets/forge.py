"""Builds a labelled training set from real videos, by self-blending some of their faces."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from osnbench.core.errors import OK, OsnbenchError, VideoError
from osnbench.core.executor import run_tasks
from osnbench.core.files import content_key, sha256_of, write_json
from osnbench.core.store import Store
from osnbench.core.user_tables import read_json
from osnbench.datasets.extraction.video import NO_FACE
from osnbench.datasets.layouts.forged import MARKER, MARKER_VERSION
from osnbench.datasets.layouts.names import separate_masks
from osnbench.datasets.layouts.tree import Tree
from osnbench.media.decode import read_frames
from osnbench.media.encode import VideoWriter
from osnbench.media.probe import VideoInfo, probe
from osnbench.transforms.blending import SelfBlend
from osnbench.transforms.faces.finder import prepare_detector, shared_finder
from osnbench.transforms.faces.tracking import track_frames

VERSION = 1

_BITS_PER_PIXEL = 0.25
# Folder names under which the known layouts keep their fakes.
_SOUNDS_FAKE = re.compile(r"\b((deep)?fakes?|forged|manipulated|synthetic|synthesis|target|dfdc)\b")

# A picture, and the anchors of each face in it by track.
TrackedFrame = tuple[np.ndarray, Mapping[int, np.ndarray]]


@dataclass(frozen=True)
class PairPaths:
    real: Path
    fake: Path
    mask: Path | None


def write_pair(
    frames: Iterator[TrackedFrame],
    fps: float | Fraction,
    paths: PairPaths,
    rng: np.random.Generator,
    *,
    strength: float = 1.0,
    audio_from: Path | None = None,
) -> None:
    """Write the frames as they are and forged. Both are encoded alike, or that would be a cue."""
    blends: dict[int, SelfBlend | None] = {}
    first = next(frames)
    # At constant quality, a blend's smoothing would show in the size of its file.
    bitrate_kbps = round(_BITS_PER_PIXEL * first[0][..., 0].size * fps / 1000)
    with ExitStack() as stack:
        real, fake = (
            stack.enter_context(
                VideoWriter(path, fps, bitrate_kbps=bitrate_kbps, audio_from=audio_from)
            )
            for path in (paths.real, paths.fake)
        )
        masks = paths.mask and stack.enter_context(VideoWriter(paths.mask, fps, lossless=True))
        for number, (image, faces) in enumerate(chain([first], frames)):
            _cast_new_faces(blends, list(faces), rng, strength)
            real.write(image)
            mask = np.zeros(image.shape[:2], bool)
            for track, landmarks in faces.items():
                if blend := blends[track]:
                    image, changed = blend.apply(image, landmarks, float(number / fps))
                    mask |= changed
            fake.write(image)
            if masks:
                masks.write(mask * np.uint8(255))
        if not blends:
            raise VideoError(NO_FACE)


def _cast_new_faces(
    blends: dict[int, SelfBlend | None],
    visible: list[int],
    rng: np.random.Generator,
    strength: float,
) -> None:
    """Of several faces in view, at least one is forged and at least one is left untouched."""
    for track in rng.permutation([track for track in visible if track not in blends]).tolist():
        others = [blends[other] is not None for other in visible if other in blends]
        is_forged = not any(others) or (not all(others) and rng.random() < 0.5)
        blends[track] = SelfBlend.draw(rng, strength) if is_forged else None


@dataclass(frozen=True)
class _Task:
    name: str
    source: Path
    paths: PairPaths
    key: str


def forge(folder: Path, out: Path, seed: int = 0, jobs: int | None = None) -> dict[str, str]:
    """Write `real/`, `fake/` and `masks/` in `out`. Returns "ok" or a reason for each video."""
    sources = _named_videos(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise OsnbenchError(f"{out} lies inside {folder}, so its fakes would pass for real videos")
    if any(out.glob("*")) and not (out / MARKER).is_file():
        raise OsnbenchError(f"{out} holds files that `forge` did not write; choose an empty folder")
    digests = {name: sha256_of(path) for name, path in sources.items()}
    earlier = read_json(out / MARKER)["sources"] if (out / MARKER).is_file() else {}
    marker = {"version": MARKER_VERSION, "demo": False, "sources": earlier | digests}
    write_json(out / MARKER, marker)
    tasks = [
        _Task(
            name,
            path,
            PairPaths(*(out / part / f"{name}.mp4" for part in ("real", "fake", "masks"))),
            content_key(VERSION, digests[name], seed),
        )
        for name, path in sources.items()
    ]
    statuses = dict.fromkeys(sources, OK)
    with Store(out / ".osnbench").records("forge") as finished:
        missing = [
            task
            for task in tasks
            if finished.get(task.name) != task.key
            or not all(path.is_file() for path in vars(task.paths).values())
        ]
        prepare_detector("blazeface")
        for task, error in run_tasks(_forge_video, missing, description="Forging", jobs=jobs):
            statuses[task.name] = str(error or OK)
            finished.put(task.name, None if error else task.key)
    return statuses


def _named_videos(folder: Path) -> dict[str, Path]:
    named: dict[str, Path] = {}
    videos, _ = separate_masks(Tree.scan(folder).videos)
    for file in videos:
        if _SOUNDS_FAKE.search(" ".join(file.words)):
            raise OsnbenchError(
                f"{file.path} seems to be a fake, and would be labelled real; "
                "give a folder that holds only real videos"
            )
        name, path = "_".join([*file.folders, file.stem]), Path(file.path)
        if name in named:
            raise OsnbenchError(f"{named[name]} and {path} would both be named {name}; rename one")
        named[name] = path
    if not named:
        raise OsnbenchError(f"There is no video in {folder}")
    return named


def _forge_video(task: _Task) -> None:
    info = probe(task.source)
    rng = np.random.default_rng(int(task.key, 16))
    write_pair(_tracked(task.source, info), info.rate, task.paths, rng, audio_from=task.source)


def _tracked(path: Path, info: VideoInfo) -> Iterator[TrackedFrame]:
    for image, faces in track_frames(read_frames(path, info=info), shared_finder()):
        yield image, {track: face.landmarks for track, face in faces.items()}
