"""What the page's gallery shows. Lists run over a case's channels."""

from dataclasses import dataclass
from typing import NamedTuple


class Strip(NamedTuple):
    title: str
    pictures: list[str | None]  # data URLs


class Verdict(NamedTuple):
    text: str  # the score, or why there is none
    is_right: bool


@dataclass(frozen=True)
class Case:
    dataset: str
    video_id: str
    label: str
    channels: list[str]
    strips: list[Strip]
    verdicts: dict[str, list[Verdict | None]]  # by entry

    @property
    def answers(self) -> list[Verdict]:
        return [verdict for verdicts in self.verdicts.values() for verdict in verdicts if verdict]
