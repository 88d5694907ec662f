"""From a `Source` to a detector that is ready to answer."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from osnbench.core.errors import OsnbenchError
from osnbench.models.adapters.checked import CheckedDetector, Declaration, describe_error
from osnbench.models.adapters.code import UserCode
from osnbench.models.adapters.source import Source


def load_source(
    source: Source, root: Path, on_built: Callable[[Any], None] | None = None
) -> CheckedDetector:
    """Load the detector. `on_built` sees it while its own modules are still importable."""
    code = UserCode(source.detector, root) if source.detector else None
    context: Callable[[], AbstractContextManager] = code.active if code else nullcontext
    try:
        with context():
            detector = code.build(source.args) if code else _from_weights(source, root)
            declared = Declaration.of(
                detector, source.input, aggregation=source.aggregation, threshold=source.threshold
            )
            if on_built:
                on_built(detector)
    except OsnbenchError:
        raise
    except (Exception, SystemExit) as error:
        raise OsnbenchError(f"loading it raised {describe_error(error)}") from error
    return CheckedDetector(detector, declared, context)


def _from_weights(source: Source, root: Path) -> Any:
    if source.onnx:
        from osnbench.models.adapters.onnx_file import OnnxDetector

        return OnnxDetector(source, root)
    from osnbench.models.adapters.huggingface import HuggingFaceDetector

    return HuggingFaceDetector(source, root)
