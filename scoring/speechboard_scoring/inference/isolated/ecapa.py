"""How alike two voices are as STEB measures it, by UniSpeech's WavLM-Large with ECAPA-TDNN."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.isolated.child import Child, Program
from speechboard_scoring.inference.isolated.samples import packed, samples_of
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.inference.voices import pair_cosines
from speechboard_scoring.messages import Message

STAGE = Stage("wavlm-ecapa", revision=1, title=Message("Comparing voices"))
PYTHON_VARIABLE = "SPEECHBOARD_ECAPA_PYTHON"
FOLDER_VARIABLE = "SPEECHBOARD_ECAPA_FOLDER"
SCRIPT = Path(__file__).with_name("ecapa_script.py")
PACKAGES = ("torch", "torchaudio", "numpy")
MIN_SAMPLES = RATE // 10  # The model fails on less than two frames, which is about half of this.
MAX_SAMPLES = 60 * RATE  # Attention's memory grows with the square of the length: at 300 s, one table has 14 GB.

child = Child(Program("ECAPA-TDNN", SCRIPT, PYTHON_VARIABLE, PACKAGES, FOLDER_VARIABLE, "microsoft/UniSpeech"))


def similarities(pairs: Sequence[tuple[Clip, Clip]], name: str, hooks: Hooks) -> list[float]:
    return pair_cosines(
        hooks, STAGE, [name, MIN_SAMPLES, MAX_SAMPLES], pairs, lambda clip: _embed(samples_of(clip), name)
    )


def _embed(samples: np.ndarray, name: str) -> list[float]:
    if runtime.is_silent(samples):
        return []
    repeated = np.resize(samples, max(len(samples), MIN_SAMPLES))
    parts = np.array_split(repeated, math.ceil(len(repeated) / MAX_SAMPLES))
    total = np.sum([child.run(name, [packed(part)])[0] for part in parts if not runtime.is_silent(part)], axis=0)
    if not total.any():
        raise ModelUnavailable(Message("The ECAPA-TDNN model gave an embedding of zeros."))
    return (total / np.linalg.norm(total)).round(7).tolist()
