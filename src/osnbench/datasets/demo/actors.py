"""Still portraits made to turn, nod and speak."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from matplotlib import cbook, image
from skimage import data

from osnbench.transforms.faces.finder import shared_finder
from osnbench.transforms.images import crop, resize
from osnbench.transforms.mesh import MIRRORED_ANCHORS

_BUST = 2.6  # side of the cut-out head and shoulders, in face sides
_NOSE_TIP, _LOWER_LIP, _CHIN = 30, 57, 8


@cache
def _portraits() -> list[tuple[np.ndarray, np.ndarray]]:
    """Eileen Collins (NASA) and Grace Hopper (US Navy), each with its anchors."""
    pictures = [
        data.astronaut(),
        image.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))),
    ]
    return [(picture, shared_finder().find(picture)[0].landmarks) for picture in pictures]


@dataclass(frozen=True)
class Actor:
    bust: np.ndarray  # RGBA
    landmarks: np.ndarray
    face_side: float
    position: np.ndarray
    hertz: np.ndarray  # of sway in x and y, roll, turn and speech
    phase: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, position: np.ndarray, face_side: float) -> "Actor":
        picture, landmarks = _portraits()[rng.integers(2)]
        side = round(_BUST * np.ptp(landmarks, axis=0).max())
        corner = (landmarks.mean(axis=0) - side / 2).astype(int)
        size = round(_BUST * face_side)
        pixels = resize(crop(picture, [*corner, *(corner + side)]), size, size)
        landmarks = (landmarks - corner + 0.5) * size / side - 0.5
        if rng.random() < 0.5:
            pixels = pixels[:, ::-1]
            landmarks = landmarks[MIRRORED_ANCHORS] * (-1, 1) + (size - 1, 0)
        gain = rng.uniform(0.75, 1.05) * rng.uniform(0.94, 1.06, 3)
        pixels = (255 * gain * (pixels / 255) ** rng.uniform(0.85, 1.3)).clip(0, 255)
        y, x = np.indices((size, size)) / size - 0.5
        opacity = 255 * ((1 - np.hypot(x / 0.38, y / 0.48)) * 12).clip(0, 1)
        hertz = rng.uniform([0.3, 0.3, 0.3, 0.4, 2], [0.9, 0.9, 0.9, 1.2, 4])
        bust = np.dstack([pixels, opacity]).astype(np.uint8)
        return cls(bust, landmarks, face_side, position, hertz, rng.uniform(0, 2 * np.pi, 5))

    def paint(self, frame: np.ndarray, time_s: float) -> np.ndarray:
        """Paint the actor over `frame` and return the anchors there."""
        sway_x, sway_y, roll, turn, speech = np.sin(2 * np.pi * self.hertz * time_s + self.phase)
        size = len(self.bust)
        grid = np.indices((size, size), np.float32)[::-1].transpose(1, 2, 0)
        source = (grid - self._expression(grid, turn, speech)).astype(np.float32)
        bust = cv2.remap(self.bust, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
        landmarks = self.landmarks + self._expression(self.landmarks, turn, speech)

        pose = cv2.getRotationMatrix2D((size / 2, size / 2), 6 * roll, 1)
        pose[:, 2] += self.position - size / 2 + 0.08 * self.face_side * np.array([sway_x, sway_y])
        placed = cv2.warpAffine(bust, pose, frame.shape[1::-1])
        opacity = placed[..., 3] / np.float32(255)
        colour = cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB)
        frame[:] = cv2.blendLinear(colour, frame, opacity, 1 - opacity)
        return landmarks @ pose[:, :2].T + pose[:, 2]

    def _expression(self, points: np.ndarray, turn: float, speech: float) -> np.ndarray:
        """How far each point moves: the middle of the face sideways, the jaw down."""

        def near(centre: np.ndarray, reach: float) -> np.ndarray:
            return np.exp(-np.square((points - centre) / (reach * self.face_side)).sum(axis=-1))

        jaw = self.landmarks[[_LOWER_LIP, _CHIN]].mean(axis=0)
        sideways = 0.05 * turn * near(self.landmarks[_NOSE_TIP], 0.45)
        down = 0.025 * (1 + speech) * near(jaw, 0.22)
        return self.face_side * np.stack([sideways, down], axis=-1)
