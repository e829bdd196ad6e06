"""The audio that we write ourselves: clips for a report's players, and a tone for examples and trials."""

import io
import wave
from collections.abc import Iterable, Iterator

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip, load_audio


def playable(clips: Iterable[Clip | None]) -> Iterator[bytes]:
    """Each clip as the models hear it, in FLAC of our own making: no browser parses a team's file."""
    import soundfile

    for clip in clips:
        buffer = io.BytesIO()
        if clip:
            soundfile.write(buffer, load_audio(clip.path).clip(-1, 1), RATE, format="FLAC", subtype="PCM_16")
        yield buffer.getvalue()


def tone_wav() -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as clip:
        clip.setparams((1, 2, RATE, 0, "NONE", ""))
        clip.writeframes((4000 * np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE)).astype(np.int16).tobytes())
    return content.getvalue()
