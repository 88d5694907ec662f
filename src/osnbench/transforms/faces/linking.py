"""Recognising a face in a later clip, by where it is and how it looks."""

import numpy as np

from osnbench.transforms.faces.landmarks import Face

# One face in neighbouring frames, by frame index.
Tracklet = dict[int, Face]

_LIKENESS_IN_PLACE = 0.2
_LIKENESS_ELSEWHERE = 0.6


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
