"""BlazeFace over overlapping tiles, since it sees only 192 pixels at a time."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from osnbench.transforms.faces.litert import INPUT_SIZE, Network, exposed
from osnbench.transforms.faces.region import Proposal, Region
from osnbench.transforms.faces.weights import BLAZEFACE

_TILE_SHARES = (0.3, 0.55, 1.0)  # of the frame's long side
_TILE_OVERLAP = 0.2
_MIN_SCORE = 0.4
_MAX_OVERLAP = 0.3

# One prediction for each cell of a 48x48 grid, relative to the cell's centre.
_CELLS = (np.mgrid[:48, :48][::-1].reshape(2, -1).T + 0.5) * 4


class BlazeFace:
    def __init__(self) -> None:
        self._network = Network(BLAZEFACE)

    def __call__(self, image: np.ndarray, thorough: bool) -> list[Proposal]:
        """Where faces may be, the likeliest first."""
        found = [self._detect(*tile) for tile in _tiles(image, _TILE_SHARES if thorough else [1])]
        scores, centres, sides, eye_lines = map(np.concatenate, zip(*found, strict=True))
        boxes = np.stack([centres.real - sides / 2, centres.imag - sides / 2, sides, sides], axis=1)
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), _MIN_SCORE, _MAX_OVERLAP)
        return [
            Proposal(Region.around(centres[i], sides[i], eye_lines[i]), scores[i]) for i in kept
        ]

    def _detect(self, tile: np.ndarray, origin: complex, scale: float) -> tuple[np.ndarray, ...]:
        geometry, logits = self._network(2 * exposed(tile) - 1)
        scores = 1 / (1 + np.exp(-logits[:, 0].clip(-50, 50)))
        likely = scores >= _MIN_SCORE
        centre, size, first_eye, second_eye = geometry[likely].view(np.complex64).T[:4]
        centres = (centre + _CELLS[likely] @ [1, 1j] + origin) / scale
        sides = np.maximum(size.real, size.imag) / scale
        return scores[likely], centres, sides, second_eye - first_eye


def _tiles(
    image: np.ndarray, shares: Sequence[float]
) -> Iterator[tuple[np.ndarray, complex, float]]:
    """Each tile, with its corner in the scaled frame and that frame's scale."""
    height, width = image.shape[:2]
    for share in shares:
        scale = INPUT_SIZE / (share * max(height, width))
        if scale > 1 and share < 1:
            continue
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        padding = [(0, max(INPUT_SIZE - length, 0)) for length in image.shape[:2]]
        padded = np.pad(image, [*padding, (0, 0)])
        for top in _corners(padded.shape[0]):
            for left in _corners(padded.shape[1]):
                tile = padded[top : top + INPUT_SIZE, left : left + INPUT_SIZE]
                yield tile, complex(left, top), scale


def _corners(length: int) -> np.ndarray:
    steps = int(np.ceil((length - INPUT_SIZE) / (INPUT_SIZE * (1 - _TILE_OVERLAP))))
    return np.linspace(0, length - INPUT_SIZE, steps + 1).round().astype(int)
