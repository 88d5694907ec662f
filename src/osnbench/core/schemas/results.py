"""What detectors answered. Every metric derives from the first three tables."""

import pyarrow as pa

from osnbench.core.tables import TableFormat

_KEYS = {
    "model": pa.string(),
    "seed": pa.int64(),
    "protocol": pa.string(),
    "dataset": pa.string(),
    "split": pa.string(),
    "channel": pa.string(),
    "video_id": pa.string(),
    "group": pa.string(),
    "compression": pa.string(),
}

# One row for each model, video and channel, failures included.
PREDICTIONS = TableFormat(
    "predictions",
    1,
    pa.schema(
        {
            **_KEYS,
            "method": pa.string(),
            "label": pa.string(),
            "score": pa.float64(),  # probability of fake; null unless `status` is ok
            "threshold": pa.float64(),  # chosen on validation data; null if there is none
            "face_px": pa.float64(),  # side of the largest face, in this channel's pixels
            "status": pa.string(),
        }
    ),
)

TRACKS = TableFormat(
    "tracks",
    1,
    pa.schema(
        {
            **_KEYS,
            "track": pa.int32(),
            "label": pa.string(),  # of this face; null where no mask says
            "score": pa.float64(),
            "n_frames": pa.int32(),
            "face_px": pa.float64(),
        }
    ),
)

# One row for each sampled frame with a known mask, for models that localize.
PIXELS = TableFormat(
    "pixels",
    1,
    pa.schema(
        {
            **_KEYS,
            "label": pa.string(),
            "clip": pa.int32(),
            "frame": pa.int32(),
            "mask_kind": pa.string(),  # null for a real video, whose mask is empty
            "true_positives": pa.int64(),
            "false_positives": pa.int64(),
            "false_negatives": pa.int64(),
            "frame_pixels": pa.int64(),
        }
    ),
)

# For the gallery: one predicted mask of each track, from the first frame of its first clip.
PREVIEWS = TableFormat(
    "previews",
    1,
    pa.schema(
        {
            **_KEYS,
            "track": pa.int32(),
            "clip": pa.int32(),
            "frame": pa.int32(),
            "crop_box": pa.list_(pa.int32()),  # the part of the frame that `mask` covers
            "mask": pa.binary(),  # a small grey PNG of probabilities
        }
    ),
)
