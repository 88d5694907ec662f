"""Cropped faces as the clips that the pipeline would read back from its tables."""

from osnbench.core.schemas.faces import FACES
from osnbench.datasets.clips import FaceClip, face_clips
from osnbench.datasets.extraction.cropping import CroppedClip
from osnbench.datasets.extraction.motion import with_motion
from osnbench.datasets.extraction.rows import face_rows
from osnbench.media.probe import VideoInfo
from osnbench.pipeline.detection.models import Model


def model_clips(
    model: Model, cropped: list[CroppedClip], info: VideoInfo, size: int | None = None
) -> list[FaceClip]:
    """As the model wants them or, for looking at, the same crops at another `size`."""
    spec, faces = model.predictor.spec, FACES.table(face_rows(cropped, info, {}))
    if not len(faces):
        return []
    if spec.motion and not size:
        faces = with_motion(faces, model.motion.kind)
    share = (spec.margin or model.faces.margin) / model.faces.margin
    return list(face_clips(faces, size or spec.size, share))
