"""New frames between existing ones, for frame-rate conversion that does not repeat."""

from fractions import Fraction

from osnbench.media.encode import Picture
from osnbench.media.filters import FilterChain

_CLOCK = Fraction(1, 1_000_000)


def interpolation_filter(rate: Fraction, follow_motion: bool) -> tuple[str, str]:
    return "minterpolate", f"fps={rate}:mi_mode={'mci' if follow_motion else 'blend'}:scd=none"


class Interpolator:
    """Takes pictures in order and gives those at times 0, 1 / rate, 2 / rate ..., with a delay."""

    def __init__(self, rate: Fraction, follow_motion: bool) -> None:
        self._chain = FilterChain([interpolation_filter(rate, follow_motion)])

    def push(self, picture: Picture, time_s: float) -> list[Picture]:
        picture.pts, picture.time_base = round(time_s / _CLOCK), _CLOCK
        return self._chain.push(picture)
