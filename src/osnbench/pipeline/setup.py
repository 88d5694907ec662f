"""Making a workspace, and registering a dataset in it."""

import io
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from osnbench.core.errors import OsnbenchError
from osnbench.core.files import write_text
from osnbench.core.settings import unknown_name
from osnbench.datasets.index import default_name, recognise
from osnbench.pipeline.params import Params
from osnbench.pipeline.workspace import Workspace

TEMPLATES = Path(__file__).with_name("templates")
PRESETS = Path(__file__).with_name("presets")


def init_workspace(root: Path, preset: str = "default") -> Workspace:
    presets = sorted(path.stem for path in PRESETS.glob("*.yaml"))
    if preset not in presets:
        raise OsnbenchError(unknown_name("preset", preset, presets))
    files = {"dvc.yaml": TEMPLATES / "pipeline.yaml", "params.yaml": PRESETS / f"{preset}.yaml"}
    # Stages replace what they find in these folders.
    for name in (*files, "data", "models", "results"):
        if (root / name).exists():
            raise OsnbenchError(f"{root / name} exists already; choose another folder")
    root.mkdir(parents=True, exist_ok=True)
    _init_dvc(root)
    for name in ("gitignore", "dvcignore"):
        with (root / f".{name}").open("a", encoding="utf-8") as file:
            file.write("\n" + (TEMPLATES / name).read_text(encoding="utf-8"))
    for name, template in files.items():
        shutil.copyfile(template, root / name)
    return Workspace(root)


def _init_dvc(root: Path) -> None:
    """With a Git repository of its own where Git is installed, which `dvc exp` needs."""
    from dvc.repo import Repo

    git = shutil.which("git")
    if git and not (root / ".git").exists():
        subprocess.run([git, "init", "--quiet"], cwd=root, check=True)
    repo = Repo(str(root)) if (root / ".dvc").is_dir() else Repo.init(str(root), no_scm=not git)
    with repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)


def add_dataset(
    workspace: Workspace, root: Path, name: str | None, settings: dict[str, Any]
) -> str:
    """Add an entry to params.yaml, keeping the user's comments. Returns the dataset's name."""
    root = root.resolve()
    if "layout" not in settings:
        recognise(root)
    name = name or default_name(root)
    if name in workspace.params.datasets:
        raise OsnbenchError(f"params.yaml has a dataset {name!r} already; choose another --name")
    inside = root.is_relative_to(workspace.root)
    location = root.relative_to(workspace.root) if inside else root

    yaml = YAML()
    document = yaml.load(workspace.params_file.read_bytes()) or {}
    if not document.get("datasets"):
        document["datasets"] = {}
    document["datasets"][name] = {"root": location.as_posix(), **settings}
    Params.parse(document, "the new dataset")
    text = io.StringIO()
    yaml.dump(document, text)
    write_text(workspace.params_file, text.getvalue())
    return name
