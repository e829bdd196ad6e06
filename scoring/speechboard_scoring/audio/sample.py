"""Synthetic English speech for trials of models. espeak-ng spoke `sample.ogg`, which begins with this sentence."""

from functools import cache
from pathlib import Path

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip, load_audio

SAMPLE_SENTENCE = "The ferry leaves the harbour at seven every morning, unless the wind is too strong."
SAMPLE_CLIP = Clip(Path(__file__).with_name("sample.ogg"), sha256="", seconds=30)


def sample_speech(seconds: float) -> np.ndarray:
    """After 30 s it repeats."""
    return np.resize(_samples(), round(seconds * RATE))


@cache
def _samples() -> np.ndarray:
    return load_audio(SAMPLE_CLIP.path)
