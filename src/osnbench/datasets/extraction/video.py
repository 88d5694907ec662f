"""One video's share of the faces stage: its missing channels and protocols, in one task."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from osnbench.core.errors import OK, OsnbenchError, VideoError
from osnbench.core.files import sha256_of
from osnbench.core.sampling import Sampling
from osnbench.core.shards import ShardedTable
from osnbench.datasets.extraction.cropping import CroppedClip, crop_clips
from osnbench.datasets.extraction.rows import face_rows, frame_rows
from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.datasets.extraction.views import View
from osnbench.datasets.masks.derived import derive_masks
from osnbench.datasets.masks.frame_mask import FrameMask
from osnbench.datasets.masks.mask_video import read_masks
from osnbench.datasets.planning import PlannedVideo
from osnbench.media.decode import FrameReader
from osnbench.media.probe import VideoInfo, probe
from osnbench.transforms.channels import source_frames

NO_FACE = "no face found"
# Deriving masks looks at the fake's frames again. Those of frames32 at 1080p take 200 MB.
_KEPT_PIXELS = 64 * 1920 * 1080

Summary = dict[str, Any]


class Transcode(NamedTuple):
    path: Path
    sha256: str  # as it was written


@dataclass(frozen=True)
class VideoTask:
    video: PlannedVideo
    views: list[View]
    transcodes: dict[str, Transcode]  # by channel key
    settings: FaceSettings
    faces: ShardedTable
    frames: ShardedTable

    def path_of(self, view: View) -> Path:
        if view.channel:
            return self.transcodes[view.channel.key].path
        return Path(self.video.row["path"])


@dataclass(frozen=True)
class _Sample:
    """A view's clips, and for each of their frames the frame of the file itself that it shows."""

    info: VideoInfo
    clips: list[CroppedClip]
    shown: dict[int, int]


def extract_video(task: VideoTask) -> dict[str, Summary]:
    """Store each view's faces and frames, and return its summary by key."""
    for transcode, digest in task.transcodes.values():
        # A decoder would conceal the damage, and the faces would be silently wrong.
        if sha256_of(transcode) != digest:
            transcode.unlink()
            raise OsnbenchError(f"{transcode} was damaged and has been removed; run again")
    row = task.video.row
    path = Path(row["path"])
    own = FrameReader(path, probe(path), _KEPT_PIXELS if task.video.source else 0)
    samples = _sample(task, own)
    summaries = {}
    for protocol in dict.fromkeys(view.protocol for view in task.views):
        sampled = {key: sample for key, sample in samples.items() if key[1] == protocol}
        frames = sorted({frame for sample in sampled.values() for frame in sample.shown.values()})
        truth, mask_status = _true_masks(task.video, own, sampled.get((path, protocol)), frames)
        for view in task.views:
            if view.protocol == protocol:
                summary = _store(task, view, samples[task.path_of(view), protocol], truth)
                mask_kind = row["mask_kind"] if truth and row["label"] == "fake" else None
                summaries[view.key] = {
                    **summary,
                    "mask_kind": mask_kind,
                    "mask_status": mask_status,
                }
    return summaries


def _sample(task: VideoTask, own: FrameReader) -> dict[tuple[Path, str], _Sample]:
    video, own_path, own_info = task.video, own.path, own.info
    moments = probe(Path(video.untransmitted["path"])) if video.untransmitted else own_info
    channels = {own_path: None} | {task.path_of(view): view.channel for view in task.views}
    samples = {}
    for path, channel in channels.items():
        # Masks are derived around the faces of the file itself, whichever channel wants them.
        needs_all = video.source is not None and path == own_path
        protocols = {
            view.protocol for view in task.views if task.path_of(view) == path or needs_all
        }
        if not protocols:
            continue
        reader = FrameReader(path, probe(path)) if channel else own
        info = reader.info
        shown = source_frames(channel, own_info, info) if channel else np.arange(info.n_frames)
        chosen = {}
        for protocol in protocols:
            sampling = Sampling.named(protocol)
            chosen[protocol] = sampling.frames(
                sampling.start_times(moments.frame_times), info.frame_times
            )
        for protocol, clips in crop_clips(reader, chosen, task.settings).items():
            frames = {frame: int(shown[frame]) for clip in clips for frame in clip.frames}
            samples[path, protocol] = _Sample(info, clips, frames)
    return samples


def _true_masks(
    video: PlannedVideo, reader: FrameReader, own: _Sample | None, frames: list[int]
) -> tuple[dict[int, FrameMask], str]:
    """The known masks among the file's `frames`, and "ok" or why there are none."""
    row, info = video.row, reader.info
    if row["label"] == "real":
        return dict.fromkeys(frames, FrameMask.empty(info.width, info.height)), OK
    # These were readable when indexed. If one is out of reach now, that must not be stored.
    for path in (row["mask_sha256"] and row["mask_path"], video.source and video.source["path"]):
        if path:
            Path(path).open("rb").close()
    try:
        if row["mask_path"]:
            masks = read_masks(Path(row["mask_path"]), info, frames)
            return masks, OK if masks else "no mask: it ends before the sampled frames"
        if video.source and own:
            faces = {frame: clip.faces_in(frame) for clip in own.clips for frame in clip.frames}
            return derive_masks(reader, Path(video.source["path"]), faces, frames), OK
    except VideoError as error:
        return {}, f"no mask: {error}"
    return {}, "no mask: there is no mask file and no source video"


def _store(task: VideoTask, view: View, sample: _Sample, truth: dict[int, FrameMask]) -> Summary:
    info, clips = sample.info, sample.clips
    masks = {
        frame: truth[shown].scaled(info.width, info.height)
        for frame, shown in sample.shown.items()
        if shown in truth
    }
    faces = [view.identity | row for row in face_rows(clips, info, masks)]
    frames = [view.identity | row for row in frame_rows(clips, info, masks)]
    task.faces.put(view.key, faces)
    task.frames.put(view.key, frames)
    return {
        "status": OK if faces else NO_FACE,
        "n_frames": len(frames),
        "n_frames_with_face": sum(bool(row["n_faces"]) for row in frames),
        "n_tracks": len({row["track"] for row in faces}),
    }
