"""The audio that we write ourselves: clips for a report's players, and a tone for examples."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip, load_audio


def encode(samples: np.ndarray, file_format: str) -> bytes:
    """Returns a file of 16 bits at `RATE`. Samples beyond full scale are clipped."""
    import soundfile

    content = io.BytesIO()
    soundfile.write(content, samples.clip(-1, 1), RATE, format=file_format, subtype="PCM_16")
    return content.getvalue()


def playable(clips: Iterable[Clip | None]) -> Iterator[bytes]:
    """Yields each clip as the models hear it. It is encoded anew, so that no browser parses a team's file."""
    return (encode(load_audio(clip.path), "FLAC") if clip else b"" for clip in clips)


def tone_wav() -> bytes:
    return encode(np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE) / 8, "WAV")
