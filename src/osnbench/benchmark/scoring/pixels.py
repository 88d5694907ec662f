"""Pixel metrics: overlap where the true mask has forged pixels, false area where it has none."""

from collections.abc import Iterable

import pandas as pd

from osnbench.benchmark.scoring.resampling import Estimate, Resampler, Scale, count_groups, ratio
from osnbench.core.schemas.results import PIXELS

# Each metric with the column that counts its frames, and why it may have none.
_FRAMES = {
    "pixel_f1": ("forged_frames", "no true masks with forged pixels"),
    "pixel_iou": ("forged_frames", "no true masks with forged pixels"),
    "pixel_false_area": ("clean_frames", "no frames known to be untouched"),
}


def sum_by_video(batches: Iterable[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Each metric's sum over a video's frames, which is all that resampling needs."""
    keys = [*keys, "mask_kind"]

    def summed(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.groupby(keys, dropna=False, as_index=False).sum()

    parts = [summed(_frame_metrics(batch, keys)) for batch in batches]
    # Once more, as a video's frames may lie in several batches.
    return summed(pd.concat(parts or [_frame_metrics(PIXELS.table([]).to_pandas(), keys)]))


def _frame_metrics(pixels: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    hit, extra, missed = (
        pixels[name].astype(float)
        for name in ("true_positives", "false_positives", "false_negatives")
    )
    forged = hit + missed > 0
    return pixels[keys].assign(
        forged_frames=forged,
        clean_frames=~forged,
        pixel_f1=(2 * hit / (2 * hit + extra + missed)).where(forged, 0),
        pixel_iou=(hit / (hit + extra + missed)).where(forged, 0),
        pixel_false_area=(extra / pixels["frame_pixels"]).where(~forged, 0),
    )


def with_failures(
    sums: pd.DataFrame, videos: pd.DataFrame, model_sums: pd.DataFrame
) -> pd.DataFrame:
    """Add the videos that a channel destroyed as marking nothing, so losing them costs.

    Their frames are known from the model's other channels, in `model_sums`.
    """
    failed = videos.loc[videos["score"].isna(), "video_id"]
    lost = model_sums["video_id"].isin(failed[~failed.isin(sums["video_id"])])
    if not lost.any():
        return sums
    stand_ins = model_sums[lost].drop_duplicates("video_id").assign(**dict.fromkeys(_FRAMES, 0.0))
    return pd.concat([sums, stand_ins])


def pixel_metrics(
    sums: pd.DataFrame, resampler: Resampler
) -> dict[tuple[str, str | None], Estimate]:
    """By metric and mask kind. Real videos, which have no kind, stand beside each."""
    if sums.empty:
        return {(name, None): Estimate(undefined="no predicted masks") for name in _FRAMES}
    found = {}
    for kind in sorted(sums["mask_kind"].dropna().unique()) or [None]:
        of_kind = sums[sums["mask_kind"].isna() | (sums["mask_kind"] == kind)]
        for name, (count, reason) in _FRAMES.items():
            videos = of_kind[of_kind[count] > 0]
            found[name, kind] = Estimate(undefined=reason)
            if len(videos):
                groups = videos["group_number"].to_numpy()
                total = resampler.sums(groups, {name: videos[name], count: videos[count]})
                scale: Scale = "positive" if name == "pixel_false_area" else "share"
                samples = ratio(total[name], total[count])
                found[name, kind] = Estimate(samples, len(videos), count_groups(groups), scale)
    return found
