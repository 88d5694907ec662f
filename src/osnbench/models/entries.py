"""The entries under `models:` in params.yaml, and what each stands for. No torch in here."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeInt, model_validator

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import sha256_of
from osnbench.core.sampling import ProtocolName, Sampling
from osnbench.core.store import Store
from osnbench.models.adapters.checked import Declaration
from osnbench.models.adapters.source import Source, locate
from osnbench.models.protocol import InputSpec
from osnbench.models.recipe import Recipe, load_recipe, merged

_ADAPTED = {"input", "aggregation", "threshold", "files", "protocol"}
# The key that names each way in, and the other keys that mean something beside it.
_WAYS_IN = {
    "detector": _ADAPTED | {"args"},
    "huggingface": _ADAPTED | {"fake_label", "revision", "allow_pickle", "trust_remote_code"},
    "onnx": _ADAPTED | {"fake_label", "output"},
    "scores": {"threshold"},
    "timm": {"recipe", "overrides", "protocol"},
    "recipe": {"overrides", "protocol"},
}


class ModelEntry(Source):
    """An empty entry means the recipe that has the entry's name."""

    recipe: str | None = None
    overrides: dict[str, Any] = Field(default_factory=dict)
    timm: str | None = None  # a backbone, trained as `recipe` (by default efficientnet) says
    scores: str | None = None  # a table of scores made elsewhere
    protocol: ProtocolName | None = None
    seed: NonNegativeInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _allow_empty(cls, data: Any) -> Any:
        return {} if data is None else data

    @model_validator(mode="after")
    def _check_keys_belong_together(self) -> Self:
        allowed = _WAYS_IN[self.way_in] | {self.way_in, "seed"}
        if stray := sorted(self.model_dump(exclude_defaults=True).keys() - allowed):
            raise ValueError(
                f"`{stray[0]}` does not go with `{self.way_in}`, which takes: "
                + ", ".join(sorted(allowed))
            )
        return self

    @property
    def way_in(self) -> str:
        return next((way for way in _WAYS_IN if getattr(self, way)), "recipe")


@dataclass(frozen=True)
class ResolvedModel:
    name: str
    seed: int
    protocol: str
    entry: ModelEntry
    recipe: Recipe | None = None
    declared: Declaration | None = None  # by an outside detector
    source_key: str | None = None  # changes with an outside detector's code, weights or scores

    @property
    def spec(self) -> InputSpec | None:
        """None for a score file."""
        if self.declared:
            return self.declared.spec
        return self.recipe.input.spec if self.recipe else None

    @property
    def train_channels(self) -> tuple[str, ...]:
        return self.recipe.train_channels if self.recipe else ()


def resolve_models(
    entries: Mapping[str, ModelEntry | None], root: Path, default_protocol: str, seed: int
) -> list[ResolvedModel]:
    """`root` is the workspace, from which the entries' paths start."""
    models = []
    for name, entry in entries.items():
        try:
            models.append(_resolve(name, entry or ModelEntry(), root, default_protocol, seed))
        except OsnbenchError as error:
            raise OsnbenchError(f"Model {name}: {error}") from None
    return models


def choose_protocol(wanted: str | None, length: int | None, default: str) -> str:
    """A protocol whose clips hold `length` frames: `wanted`, or else the nearest to `default`."""
    sampling = Sampling.named(wanted or default)
    if length is None or length <= sampling.length:
        return wanted or default
    fitting = f"clips{max(sampling.frame_budget // length, 1)}x{length}"
    if wanted:
        raise OsnbenchError(
            f"it needs {length} frames at once, but the clips of {wanted} have "
            f"{sampling.length}; choose a protocol such as {fitting}"
        )
    return fitting


def _resolve(name: str, entry: ModelEntry, root: Path, default: str, seed: int) -> ResolvedModel:
    seed = seed if entry.seed is None else entry.seed
    if entry.scores:
        path = locate(root, entry.scores)
        if not path.is_file():
            raise OsnbenchError(f"there is no score file {path}")
        return ResolvedModel(name, seed, default, entry, source_key=sha256_of(path))
    if entry.way_in in ("recipe", "timm"):
        recipe = _recipe(name, entry, root / "recipes")
        length = max(network.input.length for network in recipe.networks())
        protocol = choose_protocol(entry.protocol or recipe.input.protocol, length, default)
        return ResolvedModel(name, seed, protocol, entry, recipe)
    from osnbench.models.adapters.inspection import inspect_source

    inspection = inspect_source(entry, root, Store(root / ".osnbench" / "store"))
    if entry.huggingface:
        # Or a later upload would be scored under the key of the one that was inspected.
        entry = entry.model_copy(update={"revision": inspection.declared.card.get("revision")})
    spec = inspection.declared.spec
    protocol = choose_protocol(entry.protocol or spec.protocol, spec.length, default)
    return ResolvedModel(name, seed, protocol, entry, None, inspection.declared, inspection.key)


def _recipe(name: str, entry: ModelEntry, recipe_dir: Path) -> Recipe:
    if not entry.timm:
        return load_recipe(entry.recipe or name, entry.overrides, recipe_dir)
    base = entry.recipe or "efficientnet"
    card = {
        "title": f"{entry.timm} from timm",
        "source": "timm",
        "known": "",
        "chosen": f"Trained as the recipe {base}, with this backbone.",
        "reported": "",
    }
    changes = merged({"card": card, "network": {"backbone": entry.timm}}, entry.overrides)
    recipe = load_recipe(base, changes, recipe_dir)
    if any("network" in member for member in recipe.members):
        raise OsnbenchError(f"{base} is an ensemble, so `timm` has no one backbone to replace")
    return recipe
