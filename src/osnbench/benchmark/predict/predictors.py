"""Models as prediction sees them: how to load each, and what is known of it without loading it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import content_key
from osnbench.core.sampling import Sampling
from osnbench.datasets.extraction.settings import FaceSettings
from osnbench.models.adapters.checked import CheckedDetector, Declaration
from osnbench.models.adapters.loading import load_source
from osnbench.models.entries import ResolvedModel
from osnbench.models.protocol import InputSpec
from osnbench.models.recipe import Recipe
from osnbench.models.training.saved import read_card

# In the `protocol` column, for a detector that reads the file and samples it in its own way.
WHOLE_VIDEO = "whole-video"


@dataclass(frozen=True)
class Predictor:
    name: str
    seed: int
    protocol: str
    spec: InputSpec
    threshold: float | None
    key: str  # changes with anything of the model's that decides its answers
    load: Callable[[], CheckedDetector]
    provenance: dict[str, Any]

    @property
    def shown_protocol(self) -> str:
        return WHOLE_VIDEO if self.spec.kind == "video" else self.protocol


def check_crops(name: str, spec: InputSpec, faces: FaceSettings) -> None:
    """Crops blown up from smaller ones would cost a model its accuracy without a sign."""
    for key, wanted in (("max_size", spec.size), ("margin", spec.margin or 1)):
        if spec.kind == "faces" and wanted > getattr(faces, key):
            noun = f"crops of {wanted} px" if key == "max_size" else f"a margin of {wanted}"
            raise OsnbenchError(
                f"Model {name} wants {noun}, but `faces.{key}` is {getattr(faces, key)}; "
                f"set `faces: {{{key}: {wanted}}}` in params.yaml"
            )


def declared_predictor(
    name: str,
    seed: int,
    protocol: str,
    declared: Declaration,
    key: str,
    load: Callable[[], CheckedDetector],
) -> Predictor:
    on_faces = declared.spec.kind == "faces"
    provenance = {
        "weights": key or None,
        **declared.card,
        "frame_budget": Sampling.named(protocol).frame_budget if on_faces else None,
        "aggregation": declared.aggregation.model_dump() if on_faces else None,
        "input": declared.spec.model_dump(mode="json", exclude_defaults=True),
    }
    return Predictor(name, seed, protocol, declared.spec, declared.threshold, key, load, provenance)


def outside_predictor(model: ResolvedModel, root: Path) -> Predictor:
    assert model.declared and model.source_key
    load = partial(load_source, model.entry, root)
    return declared_predictor(
        model.name, model.seed, model.protocol, model.declared, model.source_key, load
    )


def trained_predictor(model: ResolvedModel, folder: Path) -> Predictor:
    card = read_card(folder)
    recipe = Recipe.parse(card["recipe"], str(folder))
    described = {
        "title": recipe.card.title,
        "weights": card["weights_sha256"],
        "trained_on": card["training_datasets"],
        "pretrained": all(network.pretrained for network in recipe.networks()),
        "steps": sum(network.training.steps for network in recipe.networks()),
    }
    declared = Declaration(
        spec=recipe.input.spec,
        aggregation=recipe.aggregation,
        threshold=card["threshold"],
        card=described,
    )
    key = content_key(card["weights_sha256"], recipe.model_dump(mode="json", exclude={"card"}))
    load = partial(_load_trained, folder)
    return declared_predictor(model.name, model.seed, model.protocol, declared, key, load)


def _load_trained(folder: Path) -> CheckedDetector:
    from osnbench.models.trained import load_trained

    return CheckedDetector(load_trained(folder))
