"""The geometry and colours that the page's templates draw with."""

from collections.abc import Iterable

import numpy as np

from osnbench.reports.charts import Axis, Panel, Point

MARKER_PATHS = {
    "o": "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
    "s": "m-3.2-3.2h6.4v6.4h-6.4z",
    "^": "m0-4.4 4.2 7.4h-8.4z",
    "D": "m0-4.4 4.4 4.4-4.4 4.4-4.4-4.4z",
    "v": "m0 4.4 4.2-7.4h-8.4z",
}

# One hue that darkens steadily, so the order survives without colour vision.
_RAMP = np.array([(247, 250, 253), (205, 224, 242), (134, 180, 220), (38, 106, 170), (12, 54, 104)])
_LABEL_CHARACTERS = 22
_CHARACTER_PX = 6.4


class Plot:
    """Places a panel's data in an SVG."""

    width = 320

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        longest = max(len(self.label(text)) for _, text in panel.y.ticks)
        self.height = round(self.width * panel.aspect)
        self.left = round(longest * _CHARACTER_PX) + (28 if panel.y.label else 14)
        self.right, self.top, self.bottom = self.width - 16, 8, self.height - 38

    def x(self, value: float) -> float:
        return _place(value, self._panel.x, self.left, self.right)

    def y(self, value: float) -> float:
        return _place(value, self._panel.y, self.bottom, self.top)

    def path(self, points: Iterable[Point]) -> str:
        return "M" + "L".join(f"{self.x(x):g} {self.y(y):g}" for x, y in points)

    @staticmethod
    def label(text: str) -> str:
        return text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 1] + "…"


def shade_style(shade: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    colour = np.array([np.interp(shade, stops, channel) for channel in _RAMP.T])
    luminance = (colour / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    ink = "#fff" if luminance < 0.18 else "#000"
    return f"background:#{bytes(colour.round().astype(np.uint8)).hex()};color:{ink}"


def _place(value: float, axis: Axis, start: float, end: float) -> float:
    return round(start + (value - axis.start) / (axis.end - axis.start) * (end - start), 1)
