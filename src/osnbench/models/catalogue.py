"""The models that can be named in params.yaml, with their cards. No torch in here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.table import Table

from osnbench.core.errors import OsnbenchError
from osnbench.core.settings import unknown_name
from osnbench.models.adapters.code import installed_detectors
from osnbench.models.recipe import SMALL, Recipe, load_recipe, recipe_names

Card = dict[str, Any]

NOTICE = "Recipes are reimplementations that osnbench trains, not their authors' weights."


def catalogue(recipe_dir: Path | None, only: str | None = None) -> list[Card]:
    recipes, installed = recipe_names(recipe_dir), installed_detectors()
    if only and only not in (known := [*recipes, *installed]):
        raise OsnbenchError(unknown_name("model", only, known))
    cards = [
        _recipe_card(name, load_recipe(name, None, recipe_dir))
        for name in recipes
        if only in (None, name)
    ]
    return cards + [
        {"name": name, "kind": "installed", "title": factory, "entry": {"detector": name}}
        for name, factory in installed.items()
        if only in (None, name)
    ]


def overview_table(cards: list[Card]) -> Table:
    """One line for each recipe and its CPU size."""
    names = {card["name"] for card in cards}
    caption = f"{NOTICE} `osnbench models NAME` shows a card."
    table = Table(box=None, pad_edge=False, caption=caption, caption_justify="left")
    table.add_column("Name", no_wrap=True)
    table.add_column("CPU size", no_wrap=True)
    table.add_column("What it is")
    for card in cards:
        name = card["name"]
        if card["kind"] == "installed":
            table.add_row(name, "", f"Installed detector {card['title']}")
        elif not (name.endswith(SMALL) and name.removesuffix(SMALL) in names):
            table.add_row(name, SMALL if name + SMALL in names else "", card["title"])
    return table


def card_table(card: Card) -> Table:
    caption = NOTICE if card["kind"] == "recipe" else None
    table = Table(box=None, show_header=False, caption=caption, caption_justify="left")
    for key, value in card.items():
        if value:
            text = "\n".join(value) if isinstance(value, list) else str(value)
            table.add_row(key.replace("_", " "), text)
    return table


def _recipe_card(name: str, recipe: Recipe) -> Card:
    return {
        "name": name,
        "kind": "recipe",
        **recipe.card.model_dump(),
        "protocol": recipe.input.protocol,
        "networks": [_describe(network) for network in recipe.networks()],
    }


def _describe(recipe: Recipe) -> str:
    assert recipe.network
    backbones = ", ".join(dict.fromkeys(_backbones(recipe.network.model_dump())))
    crops = f" ({backbones}) on {recipe.input.length} x {recipe.input.size} px" if backbones else ""
    start = "" if recipe.pretrained else ", from a random start"
    training = recipe.training
    return f"{recipe.network.kind}{crops}, {training.steps} steps of {training.batch_size}{start}"


def _backbones(options: Any) -> Iterator[str]:
    if isinstance(options, dict):
        if "backbone" in options:
            yield str(options["backbone"])
        options = list(options.values())
    for nested in options if isinstance(options, list) else ():
        yield from _backbones(nested)
