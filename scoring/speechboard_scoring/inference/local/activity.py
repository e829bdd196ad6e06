"""Where a recording has speech, by Silero's detector. Its package carries the weights."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.messages import Message

PACKAGE = "silero_vad"
FRAME = 512
PAUSE_MS, MARGIN_MS = 400, 120


def speech_spans(blocks: Iterable[np.ndarray], longest: float) -> list[tuple[int, int]]:
    """Returns spans in samples. Speech that goes on for over `longest` seconds is cut at its longest pause."""
    with runtime.running(Message("voice activity")):
        import torch

        model, spans_of = _load()
        model.reset_states()
    probabilities, length = [], 0
    for block in _whole_frames(blocks):  # This is outside `running`, which would blame the model for a bad file.
        length += len(block)
        frames = torch.from_numpy(np.pad(block, (0, -len(block) % FRAME))).reshape(-1, FRAME)
        with runtime.running(Message("voice activity")):
            probabilities += [model(frame, RATE).item() for frame in frames]
    found = spans_of(
        probabilities,
        max_speech_duration_s=longest,
        min_silence_duration_ms=PAUSE_MS,
        speech_pad_ms=MARGIN_MS,
        audio_length_samples=length,
    )
    return [(span["start"], span["end"]) for span in found]


def _whole_frames(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    rest = np.zeros(0, np.float32)
    for block in blocks:
        joined = np.concatenate([rest, np.nan_to_num(block)])
        whole, rest = np.split(joined, [len(joined) - len(joined) % FRAME])
        yield whole
    yield rest


@cache
def _load() -> tuple[Any, Any]:
    import torch

    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # The import leaves one thread for all later models.
    return silero_vad.load_silero_vad(), silero_vad.get_speech_timestamps_from_probs
