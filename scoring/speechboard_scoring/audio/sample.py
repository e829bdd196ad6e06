"""Synthetic English speech for trials of models. espeak-ng spoke `sample.ogg`, which begins with this sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip, load_audio
from speechboard_scoring.audio.encoding import encode

SAMPLE_SENTENCE = "The ferry leaves the harbour at seven every morning, unless the wind is too strong."
SAMPLE_CLIP = Clip(Path(__file__).with_name("sample.ogg"), sha256="", seconds=30)


def sample_speech(seconds: float) -> np.ndarray:
    """After 30 s it repeats."""
    return np.resize(_samples(), round(seconds * RATE))


@contextmanager
def sample_clip(seconds: float) -> Iterator[Clip]:
    with TemporaryDirectory() as folder:
        clip = Clip(path=Path(folder) / "sample.wav", seconds=seconds, sha256="")
        clip.path.write_bytes(encode(sample_speech(seconds), "WAV"))
        yield clip


@cache
def _samples() -> np.ndarray:
    return load_audio(SAMPLE_CLIP.path)
