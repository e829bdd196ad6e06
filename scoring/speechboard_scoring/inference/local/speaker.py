"""How alike two voices are, by the embeddings of an x-vector model."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.inference.voices import pair_cosines
from speechboard_scoring.messages import Message

STAGE = Stage("x-vector", revision=1, title=Message("Comparing voices"))
ROLE = Message("speaker")
SHORTEST = RATE  # the model's convolutions need about a third of this
LONGEST = 30 * RATE  # attention's memory grows with the square of the length


def similarities(pairs: Sequence[tuple[Clip, Clip]], name: str, hooks: Hooks) -> list[float]:
    """The cosine of each pair. Silence has no voice, and gives 0."""

    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, list[float]]]:
        # One by one, as padding would leak into the model's group norm.
        for index, clip in enumerate(wanted):
            yield index, _embed(runtime.samples_of(clip), name)

    clips = [clip for pair in pairs for clip in pair]
    vectors = run_stage(hooks, STAGE, [name, SHORTEST, LONGEST], clips, lambda clip: clip.sha256, compute)
    return pair_cosines(vectors)


def _embed(samples: np.ndarray, name: str) -> list[float]:
    """A vector of length 1, or an empty one for silence."""
    if runtime.is_silent(samples):
        return []
    repeated = np.resize(samples, max(len(samples), SHORTEST))
    with runtime.running(ROLE):
        model, extractor = _load(name)
        total: Any = 0
        for part in np.array_split(repeated, math.ceil(len(repeated) / LONGEST)):
            if not runtime.is_silent(part):
                values = extractor(part, sampling_rate=RATE, return_tensors="pt").input_values
                total += model(values.to(model.device)).embeddings[0].cpu().double()
        return runtime.finite(total / total.norm()).round(7).tolist()


@cache
def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoFeatureExtractor, AutoModelForAudioXVector

    return runtime.load(ROLE, name, AutoModelForAudioXVector, AutoFeatureExtractor)
