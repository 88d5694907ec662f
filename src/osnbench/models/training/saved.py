"""Trained models on disk: in the store, and as a folder that stands alone. No torch in here."""

import filecmp
import json
import shutil
from pathlib import Path
from typing import Any

from safetensors import safe_open

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import atomic_path, sha256_of, write_json
from osnbench.models.recipe import Recipe

FORMAT_VERSION = 1
WEIGHTS = "weights.safetensors"
CARD = "card.json"
# The entry of a weights file's header that holds its recipe and training record.
HEADER = "osnbench"


def publish(
    weights: Path, recipe: Recipe, preparation: dict[str, Any], folder: Path
) -> dict[str, Any]:
    """Copy stored weights to `folder`, write their card beside them and return it."""
    copy = folder / WEIGHTS
    if not (copy.is_file() and filecmp.cmp(weights, copy, shallow=False)):
        with atomic_path(copy) as partial:
            shutil.copyfile(weights, partial)
    with safe_open(weights, "numpy") as file:
        card = json.loads(file.metadata()[HEADER])
    # The recipe's description may have been edited since, which needs no new training.
    card |= {"recipe": recipe.model_dump(mode="json"), "weights_sha256": sha256_of(weights)}
    card |= preparation
    write_json(folder / CARD, card)
    return card


def read_card(folder: Path) -> dict[str, Any]:
    card = json.loads((folder / CARD).read_bytes())
    if card["version"] > FORMAT_VERSION:
        raise OsnbenchError(f"{folder} was written by a newer osnbench; upgrade to read it")
    return card
