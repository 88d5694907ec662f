"""Inputs that a platform has already encoded, told by what its encoder leaves in the stream."""

from functools import cache

import pandas as pd

from osnbench.benchmark.audit.record import PlatformEncoded
from osnbench.core.schemas.manifest import ORIGINAL

# Read from files that were downloaded from each platform. A file must hold all words of a line.
# WhatsApp and WeChat encode on the phone, which leaves no such text.
_TRACES = (
    ("facebook", "crf=23.0 vbv_maxrate=2300 vbv_bufsize=4600 keyint=60 scenecut=0"),
    ("facebook", "crf=23.0 vbv_maxrate=2000 vbv_bufsize=4000 keyint=60 scenecut=0"),
    ("facebook", "rc=crf psy=0 aq=2:1.00"),
    ("tiktok", "crf=24.0 vbv_maxrate=4000 vbv_bufsize=8000 keyint=250"),
    ("tiktok", "bvc0ot"),
)
# Anyone's build of this revision goes on to list its options; YouTube's stops here.
_YOUTUBE = "x264 - core 155 r2901 7d0ff22"


@cache
def platform_of(encoder_settings: str) -> str | None:
    if encoder_settings.strip() == _YOUTUBE:
        return "youtube"
    words = set(encoder_settings.split())
    return next((name for name, trace in _TRACES if words.issuperset(trace.split())), None)


def platform_encoded(rows: pd.DataFrame) -> list[PlatformEncoded]:
    rows = rows[(rows["channel"] == ORIGINAL) & rows["encoder_settings"].notna()]
    rows = rows.assign(platform=rows["encoder_settings"].map(platform_of)).dropna(subset="platform")
    return [
        PlatformEncoded(
            platform=platform,
            label=None if pd.isna(label) else label,
            videos=len(part),
            example=part["video_id"].iloc[0],
        )
        for (platform, label), part in rows.groupby(["platform", "label"], dropna=False)
    ]
