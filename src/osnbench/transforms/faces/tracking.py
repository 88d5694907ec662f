"""Following faces through a clip, and recognising them in the next."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from osnbench.transforms.faces.finder import FaceFinder
from osnbench.transforms.faces.landmarks import Face

# One face in neighbouring frames, by frame index.
Tracklet = dict[int, Face]

# Searching a frame costs as much as following a face through fifty.
_SEARCH_EVERY = 8
_SEARCH_EVERY_WHILE_EMPTY = 3

_LIKENESS_IN_PLACE = 0.2
_LIKENESS_ELSEWHERE = 0.6


def follow_faces(finder: FaceFinder, images: Mapping[int, np.ndarray]) -> list[Tracklet]:
    """Every face in a clip's frames. The last frame is only followed into, never searched."""
    frames = sorted(images)
    tracklets: list[Tracklet] = []
    for position, frame in enumerate(frames):
        previous = frames[position - 1] if position else None
        followed = [tracklet for tracklet in tracklets if previous in tracklet]
        for tracklet in followed:
            _extend(tracklet, frames[position - 1], frame, finder, images, tracklets)
        visible = [tracklet[frame] for tracklet in followed if frame in tracklet]
        interval = _SEARCH_EVERY if visible else _SEARCH_EVERY_WHILE_EMPTY
        is_due = position % interval == 0 or len(visible) < len(followed)
        if not is_due or 0 < position == len(frames) - 1:
            continue
        for face in finder.find(images[frame], visible):
            tracklet = {frame: face}
            for later, earlier in pairwise(frames[position::-1]):
                if not _extend(tracklet, later, earlier, finder, images, tracklets):
                    break
            tracklets.append(tracklet)
    return tracklets


def _extend(
    tracklet: Tracklet,
    source: int,
    target: int,
    finder: FaceFinder,
    images: Mapping[int, np.ndarray],
    others: list[Tracklet],
) -> bool:
    face = finder.follow(images[target], tracklet[source])
    if face is None or any(face.overlaps(other[target]) for other in others if target in other):
        return False
    tracklet[target] = face
    return True


class TrackLinker:
    """Gives the tracklets of successive clips track numbers that hold for the whole video."""

    def __init__(self) -> None:
        self._last_seen: list[Face] = []

    def link(self, tracklets: list[Tracklet]) -> dict[int, Tracklet]:
        """One clip's tracklets by track. Those of a face that was lost and found are joined."""
        tracks: dict[int, Tracklet] = {}
        for start in sorted({min(tracklet) for tracklet in tracklets}):
            starting = [tracklet for tracklet in tracklets if min(tracklet) == start]
            free = [
                track
                for track in range(len(self._last_seen))
                if max(tracks.get(track, [-1])) < start
            ]
            matches = self._match([tracklet[start] for tracklet in starting], free)
            for index, tracklet in enumerate(starting):
                track = matches.get(index, len(self._last_seen))
                tracks.setdefault(track, {}).update(tracklet)
                self._last_seen[track : track + 1] = [tracklet[max(tracklet)]]
        return dict(sorted(tracks.items()))

    def _match(self, faces: list[Face], tracks: list[int]) -> dict[int, int]:
        candidates = [
            (affinity, index, track)
            for index, face in enumerate(faces)
            for track in tracks
            if (affinity := _affinity(self._last_seen[track], face)) is not None
        ]
        matches: dict[int, int] = {}
        for _, index, track in sorted(candidates, reverse=True):
            if index not in matches and track not in matches.values():
                matches[index] = track
        return matches


def _affinity(earlier: Face, later: Face) -> float | None:
    """Higher where the two are nearer and look more alike; None if they are not one face."""
    distance = abs(later.region.centre - earlier.region.centre) / max(earlier.side, later.side)
    first, second = (face.thumbnail.ravel() - face.thumbnail.mean() for face in (earlier, later))
    likeness = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6)
    needed = _LIKENESS_IN_PLACE if distance < 1 else _LIKENESS_ELSEWHERE
    return float(likeness - min(distance, 1) - distance / 100) if likeness >= needed else None
