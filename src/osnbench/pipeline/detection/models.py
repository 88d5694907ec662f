"""From `--model NAME_OR_PATH` to a model with the settings under which it is benchmarked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from osnbench.benchmark.predict.predictors import (
    WHOLE_VIDEO,
    Predictor,
    check_crops,
    outside_predictor,
    trained_predictor,
)
from osnbench.benchmark.scoring.definitions import THRESHOLD
from osnbench.core.errors import OsnbenchError
from osnbench.core.settings import unknown_name
from osnbench.datasets.extraction.settings import FaceSettings, MotionSettings
from osnbench.models.adapters.checked import CheckedDetector
from osnbench.models.entries import ModelEntry, ResolvedModel, resolve_models
from osnbench.models.recipe import recipe_names
from osnbench.models.training.saved import CARD, WEIGHTS, read_card
from osnbench.pipeline.detection.results import ModelCard, written
from osnbench.pipeline.workspace import Workspace

DEMO_MODEL = (
    "This is a demo model: it has seen only a few animated portraits, so its scores say nothing "
    "about real video."
)


@dataclass(frozen=True)
class Model:
    predictor: Predictor
    faces: FaceSettings
    motion: MotionSettings
    is_demo: bool = False

    @property
    def name(self) -> str:
        return self.predictor.name

    def card(self) -> ModelCard:
        predictor, known = self.predictor, self.predictor.provenance
        datasets = known.get("trained_on") or []
        datasets = list(map(str, datasets if isinstance(datasets, list) else [datasets]))
        threshold = THRESHOLD if predictor.threshold is None else predictor.threshold
        # The demo's datasets are named after the real ones whose layouts they borrow.
        data = "the demo corpus" if self.is_demo else ", ".join(datasets)
        training = f"Trained on {data}" if data else "Training data not stated"
        looks = (
            "Reads the whole video"
            if predictor.shown_protocol == WHOLE_VIDEO
            else f"Looks at up to {known['frame_budget']} frames ({predictor.protocol})"
        )
        untuned = " (a default: it has no threshold of its own)" * (predictor.threshold is None)
        return ModelCard(
            name=self.name,
            title=str(known["title"]) if known.get("title") else None,
            trained_on=datasets,
            demo=self.is_demo,
            threshold=threshold,
            protocol=predictor.shown_protocol,
            weights=known["weights"] and str(known["weights"]),
            training=training,
            summary=f"{training}. {looks} and says fake above {written(threshold)}{untuned}."
            + f" {DEMO_MODEL}" * self.is_demo,
        )


def find_models(asked: Sequence[str], workspace: Workspace | None) -> list[Model]:
    """Each is a name in the workspace or a trained model's folder. By default, all that can run."""
    entries = workspace.params.models if workspace else {}
    if workspace and not asked:
        asked = [name for name, entry in entries.items() if _can_run(name, entry, workspace)]
    if not asked:
        raise OsnbenchError(
            f"{workspace.root} has no model that is ready; `osnbench run` trains its recipes"
            if workspace
            else "Give --model with a trained model's folder, or run this in a workspace"
        )
    models: dict[str, Model] = {}
    for name in dict.fromkeys(asked):
        model = (
            _from_workspace(name, workspace)
            if workspace and name in entries
            else _from_folder(_locate(name, workspace))
        )
        # Two runs of one recipe lie in folders of the same name.
        unique = model.name
        while unique in models:
            unique += f"-{len(models) + 1}"
        models[unique] = replace(model, predictor=replace(model.predictor, name=unique))
    return list(models.values())


def _is_recipe(entry: ModelEntry) -> bool:
    return entry.way_in in ("recipe", "timm")


def _can_run(name: str, entry: ModelEntry, workspace: Workspace) -> bool:
    return (workspace.models / name / CARD).is_file() if _is_recipe(entry) else not entry.scores


def _from_workspace(name: str, workspace: Workspace) -> Model:
    params = workspace.params
    entry = params.models[name]
    if not _can_run(name, entry, workspace):
        raise OsnbenchError(
            f"Model {name} is a file of scores, which cannot look at a new video"
            if entry.scores
            else f"Model {name} is not trained yet; `osnbench run` trains it"
        )
    if _is_recipe(entry):
        return _from_folder(workspace.models / name)
    (resolved,) = resolve_models({name: entry}, workspace.root, params.protocol, params.seed)
    predictor = outside_predictor(resolved, workspace.root)
    check_crops(name, predictor.spec, params.faces)
    return Model(predictor, params.faces, params.motion)


def _locate(name: str, workspace: Workspace | None) -> Path:
    path = Path(name).expanduser().absolute()
    if path.name in (CARD, WEIGHTS):
        return path.parent
    if path.exists():
        return path
    if name in recipe_names(workspace.recipes if workspace else None):
        raise OsnbenchError(
            f"{name} is a recipe, and osnbench ships no weights. Train it with "
            f"`osnbench train {name} DATASET --out FOLDER`, then give that folder"
        )
    if workspace and workspace.params.models:
        known = list(workspace.params.models)
        raise OsnbenchError(f"{unknown_name('model', name, known)}, or a trained model's folder")
    raise OsnbenchError(f"There is no trained model at {path}, and no workspace here that names it")


def _from_folder(folder: Path) -> Model:
    """The card says how the model's inputs were made, so a copied folder gives the same scores."""
    if not (folder / CARD).is_file():
        raise OsnbenchError(
            f"{folder} is not a trained model's folder, which holds {CARD} and {WEIGHTS}. "
            "Other detectors are named under `models:` in a workspace's params.yaml"
        )
    try:
        card = read_card(folder)
        resolved = ResolvedModel(
            folder.resolve().name, card["seed"], card["protocol"], ModelEntry()
        )
        predictor = trained_predictor(resolved, folder)
        return Model(
            replace(predictor, load=partial(_load_unchanged, predictor, folder)),
            FaceSettings.parse(card["faces"], str(folder / CARD)),
            MotionSettings.parse(card["motion"], str(folder / CARD)),
            card["demo"],
        )
    except (ValueError, KeyError, TypeError) as error:
        raise OsnbenchError(f"{folder / CARD} is not a trained model's card: {error!r}") from None


def _load_unchanged(predictor: Predictor, folder: Path) -> CheckedDetector:
    """A server loads again after a crash, and new weights must not answer under the old card."""
    if read_card(folder)["weights_sha256"] != predictor.provenance["weights"]:
        raise OsnbenchError("it has been trained again since this program started; start it anew")
    return predictor.load()
