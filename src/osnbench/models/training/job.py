"""One model to train, and its place in the store. Torch loads only if there is work to do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key
from osnbench.core.store import Store
from osnbench.models.recipe import Recipe
from osnbench.models.recipe_parts import AugmentationPart
from osnbench.models.training.corpus import Corpus
from osnbench.models.training.saved import publish

# Raise this when a change to a network, an augmentation or the trainer changes trained weights.
VERSION = 1


@dataclass(frozen=True)
class TrainingJob:
    name: str
    recipe: Recipe
    seed: int
    corpus: Corpus
    store: Store

    @cached_property
    def key(self) -> str:
        motion = self.corpus.tables.motion_method if self.recipe.input.spec.motion else None
        settings = self.recipe.model_dump(mode="json", exclude={"card"})
        return content_key(VERSION, settings, self.seed, self.corpus.key, motion)

    @property
    def weights(self) -> Path:
        return self.store.path("models", self.key, ".safetensors")

    def checkpoint(self, member: int) -> Path:
        return self.store.path("checkpoints", self.key, f".{member}.pt")

    def deliver(
        self, folder: Path, cores: int | None = None, processes: int | None = None
    ) -> dict[str, Any]:
        """Train unless the store has the weights; write the model to `folder`; return its card."""
        if not self.weights.exists():
            from osnbench.models.training.launch import train

            train(self, cores, processes)
        return publish(self.weights, self.recipe, self.corpus.preparation(), folder)

    def check(self) -> None:
        """Refuse now what would otherwise fail after hours of training other models."""
        with self.named_errors():
            if not any(video.split == "train" for video in self.corpus.videos):
                raise OsnbenchError(
                    "there is nothing to train on: no dataset has a train split with faces. Add "
                    "one without `--split test`, or keep only trained detectors under `models:`"
                )
            for member in self.recipe.networks():
                for part in (member.network, *member.losses, *member.augment):
                    assert part is not None
                    part.options()
                _check_order(member.augment)

    @contextmanager
    def named_errors(self) -> Iterator[None]:
        try:
            yield
        except OsnbenchError as error:
            raise OsnbenchError(f"Model {self.name}: {error}") from None


def _check_order(augment: Sequence[AugmentationPart]) -> None:
    for earlier, later in pairwise(augment):
        if later.needs_aligned_real and not earlier.needs_aligned_real:
            raise OsnbenchError(
                f"list the augmentation {later.kind} before {earlier.kind}, after which a fake no "
                "longer matches the frames of its real source"
            )
