"""Clips for the report's players, and the spread of duration ratios."""

import io
from collections.abc import Iterable, Iterator

import pandas as pd

from speechboard_scoring.audio.clips import RATE, Clip, load_audio
from speechboard_scoring.reporting import Report, histogram


def playable(clips: Iterable[Clip | None]) -> Iterator[bytes]:
    """Each clip as the models hear it, in FLAC of our own making: no browser parses a team's file."""
    import soundfile

    for clip in clips:
        buffer = io.BytesIO()
        if clip:
            soundfile.write(buffer, load_audio(clip.path).clip(-1, 1), RATE, format="FLAC", subtype="PCM_16")
        yield buffer.getvalue()


def utterances_report(table: pd.DataFrame) -> Report:
    ratios = histogram(table["duration_ratio"].to_numpy(float), 0, 2, bins=20)
    return Report(table, data={"ratios": ratios, "without_clip": int(table["seconds"].isna().sum())})
