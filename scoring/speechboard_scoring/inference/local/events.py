"""Non-verbal sounds, found by sliding an AudioSet classifier over a clip."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import batching, runtime
from speechboard_scoring.inference.stages import Stage, run_clip_stage
from speechboard_scoring.messages import Message

STAGE = Stage("audioset-events", revision=1, title=Message("Finding sound events"))
ROLE = Message("sound event")
THRESHOLD = 0.5
WINDOW = 2 * RATE
HOP = RATE // 2
WINDOW_BYTES = 128 << 20  # AST pads a window to 10 s, and attends over all of it.
TAGS = {
    "Breathing": "[Breathing]",
    "Cough": "[Cough]",
    "Laughter": "[Laughter]",
    "Sneeze": "[Sneeze]",
    "Crying, sobbing": "[Crying]",
    "Whispering": "[Whispering]",
    "Sigh": "[Sigh]",
    "Pant": "[Pant]",
    "Burping, eructation": "[Burp]",
}


class Event(NamedTuple):
    onset: float
    tag: str


def detect(clips: Sequence[Clip], name: str, hooks: Hooks) -> list[list[Event]]:
    def find(clip: Clip) -> list[Event]:
        return events_of(_probabilities(windows_of(runtime.samples_of(clip)), name))

    results = run_clip_stage(hooks, STAGE, [name, THRESHOLD, WINDOW, HOP, TAGS], clips, find)
    return [[Event(*event) for event in found] for found in results]


def windows_of(samples: np.ndarray) -> np.ndarray:
    """Window k ends with the clip's hop k, so a sound that is new in it began in that hop."""
    tail = -len(samples) % HOP if len(samples) else HOP
    return sliding_window_view(np.pad(samples, (WINDOW - HOP, tail)), WINDOW)[::HOP]


def events_of(probabilities: np.ndarray) -> list[Event]:
    """Returns an event for each unbroken run of windows (rows) in which a tag (column) reaches the threshold."""
    begins = np.diff((probabilities >= THRESHOLD).astype(int), axis=0, prepend=0) == 1
    tags = list(TAGS.values())
    return [Event(int(window) * HOP / RATE, tags[column]) for window, column in np.argwhere(begins)]


def _probabilities(windows: np.ndarray, name: str) -> np.ndarray:
    probabilities = np.zeros((len(windows), len(TAGS)))
    sounding = [index for index, window in enumerate(windows) if not runtime.is_silent(window)]
    if not sounding:
        return probabilities
    with runtime.running(ROLE):
        model, extractor, columns = _load(name)
        size = batching.batch_size(model, WINDOW_BYTES)

    def classify(batch: Sequence[int]) -> list[np.ndarray]:
        inputs = extractor([windows[index] for index in batch], sampling_rate=RATE, return_tensors="pt")
        return list(runtime.finite(model(**inputs.to(model.device)).logits[:, columns].sigmoid()))

    probabilities[sounding] = batching.in_batches(ROLE, sounding, classify, size)
    return probabilities


@cache
def _load(name: str) -> tuple[Any, Any, list[int]]:
    from transformers import AutoFeatureExtractor, AutoModelForAudioClassification

    model, extractor = runtime.load(ROLE, name, AutoModelForAudioClassification, AutoFeatureExtractor)
    columns = {label: int(column) for column, label in model.config.id2label.items()}
    if lacking := [label for label in TAGS if label not in columns]:
        message = Message(
            'The {role} model is not an AudioSet classifier: it has no class "{name}".', role=ROLE, name=lacking[0]
        )
        raise ModelUnavailable(message)
    return model, extractor, [columns[label] for label in TAGS]
