"""How alike two voices are, by the embeddings of an x-vector model."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.inference.voices import pair_cosines
from speechboard_scoring.messages import Message

STAGE = Stage("x-vector", revision=1, title=Message("Comparing voices"))
ROLE = Message("speaker")
MIN_SAMPLES = RATE  # The model's convolutions need about a third of this.
MAX_SAMPLES = 30 * RATE  # Attention's memory grows with the square of the length.


def similarities(pairs: Sequence[tuple[Clip, Clip]], name: str, hooks: Hooks) -> list[float]:
    return pair_cosines(
        hooks, STAGE, [name, MIN_SAMPLES, MAX_SAMPLES], pairs, lambda clip: _embed(runtime.samples_of(clip), name)
    )


def _embed(samples: np.ndarray, name: str) -> list[float]:
    if runtime.is_silent(samples):
        return []
    repeated = np.resize(samples, max(len(samples), MIN_SAMPLES))
    with runtime.running(ROLE):
        model, extractor = _load(name)
        total: Any = 0
        for part in np.array_split(repeated, math.ceil(len(repeated) / MAX_SAMPLES)):
            if not runtime.is_silent(part):
                values = extractor(part, sampling_rate=RATE, return_tensors="pt").input_values
                total += model(values.to(model.device)).embeddings[0].cpu().double()
        return runtime.finite(total / total.norm()).round(7).tolist()


@cache
def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoFeatureExtractor, AutoModelForAudioXVector

    return runtime.load(ROLE, name, AutoModelForAudioXVector, AutoFeatureExtractor)
