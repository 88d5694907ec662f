"""A detector written in Python: `module:factory`, `file.py:factory` or an entry point."""

import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import invalidate_caches
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import osnbench
from osnbench.core.errors import OsnbenchError
from osnbench.core.settings import unknown_name
from osnbench.models.adapters.source import locate

ENTRY_POINT_GROUP = "osnbench.detectors"
# Code in these is not a detector's own.
LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    *osnbench.__path__,
)


def installed_detectors() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}


def factory_of(detector: str) -> tuple[str, str]:
    """The module or file, and the name in it, that `detector:` stands for."""
    if ":" not in detector:
        installed = installed_detectors()
        if detector not in installed:
            hint = f", or {unknown_name('entry point', detector, list(installed))}"
            raise OsnbenchError(
                f"expected module:factory, such as my_detector:Detector, not {detector!r}"
                + (hint if installed else "")
            )
        detector = installed[detector]
    module, _, name = detector.rpartition(":")
    return module, name


class UserCode:
    """One detector's modules, kept apart from those of the others in the process.

    Research code tends to import `model` or `utils`. Without this, the second detector would
    silently run the first one's.
    """

    def __init__(self, detector: str, root: Path) -> None:
        self.root = self.folder = root
        self.module, self._name = factory_of(detector)
        if self.module.endswith(".py"):
            file = locate(root, self.module)
            if not file.is_file():
                raise OsnbenchError(f"there is no file {file}")
            self.folder, self.module = file.parent, file.stem
        self._modules: dict[str, ModuleType] = {}
        self._search_path = [str(self.folder), *sys.path]

    def build(self, args: dict[str, Any]) -> Any:
        """Make the detector. This and every call to it belong inside `active`."""
        invalidate_caches()
        factory = resolve_name(f"{self.module}:{self._name}")
        answers = hasattr(factory, "predict") or hasattr(factory, "predict_batch")
        is_built = answers and not isinstance(factory, type)
        return factory if is_built and not args else factory(**args)

    @contextmanager
    def active(self) -> Iterator[None]:
        known, search_path, no_bytecode = set(sys.modules), sys.path, sys.dont_write_bytecode
        sys.modules.update(self._modules)
        # Bytecode is checked by whole seconds and size, so it can outlive a quick edit.
        sys.path, sys.dont_write_bytecode = self._search_path, True
        try:
            with chdir(self.root):
                yield
        finally:
            self._search_path = sys.path
            folders = {self.folder, *(self.root / new for new in {*sys.path} - {*search_path})}
            own = [name for name in sys.modules.keys() - known if _lies_in(name, folders)]
            self._modules = {name: sys.modules.pop(name) for name in own}
            sys.path, sys.dont_write_bytecode = search_path, no_bytecode


def _lies_in(module: str, folders: set[Path]) -> bool:
    """Whether the module was found through one of these folders."""
    spec = getattr(sys.modules.get(module.partition(".")[0]), "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place and Path(place).parent in folders for place in places)
