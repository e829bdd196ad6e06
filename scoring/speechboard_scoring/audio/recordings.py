"""Checking a clip that nobody has vouched for."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.audio.clips import Clip, joined_blocks
from speechboard_scoring.audio.decoding import Block, decode
from speechboard_scoring.audio.pieces import MAX_PIECES, UNNAMED_FILE, BadAudio
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import MARGIN
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

MAX_SECONDS = 300
MAX_SAMPLES = 30_000_000  # This counts all channels, and bounds memory.
SILENCE = 0.001  # This is a peak of -60 dB.

# Those past the first four cannot all be read, but they show that audio was meant to be scored.
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".oga", ".opus", ".m4a", ".aac", ".wma", ".aif", ".aiff", ".pcm")

_MAX_PEAK = 100  # Float samples may overshoot 1 a little.


@dataclass(frozen=True)
class Recording:
    clip: Clip
    samples: NDArray[np.float32]  # They are mono.
    rate: int
    peak: float

    @property
    def is_silent(self) -> bool:
        """A constant offset makes no sound either."""
        return not len(self.samples) or float(np.ptp(self.samples)) < 2 * SILENCE


def audio_limits(expected_seconds: float) -> Limits:
    """Returns what all the clips of a submission may hold together."""
    seconds = 3600 + MARGIN * math.ceil(expected_seconds)
    return {
        Unit.SECONDS: seconds,
        Unit.SAMPLES: 48_000 * seconds,
        Unit.PIECES: MAX_PIECES + 2 * seconds,
        Unit.HEADERS: 100 * seconds,  # An MP3 has up to 42 frames a second.
    }


def read_recording(file: File, findings: Findings) -> Recording | None:
    """Returns None after an error. Every sample is decoded, so that no fault is left for a model to meet."""
    try:
        blocks = _mono_blocks(file)
        peak = _peak(blocks)
    except BadAudio as fault:
        findings.error(fault.code, fault.about(quote(file.name)), file.name)
        return None
    samples, rate = joined_blocks(blocks)
    return Recording(Clip(file.path, file_sha256(file.path), len(samples) / rate), samples, rate, peak)


def _mono_blocks(file: File) -> list[Block]:
    """Stops at the first block past a limit, whatever length the header states."""
    blocks, seconds, samples = [], Fraction(0), 0
    for block in decode(file.path, MAX_SECONDS, lambda unit: file.budget.spend(unit, 1, file.name)):
        frames, channels = block.samples.shape
        spent = round(seconds)
        seconds += Fraction(frames, block.rate)
        samples += frames * channels
        # At a low rate one block can be hours long, which is a fault of its own clip.
        file.budget.spend(Unit.SECONDS, min(round(seconds), MAX_SECONDS) - spent, file.name)
        file.budget.spend(Unit.SAMPLES, frames * channels, file.name)
        if seconds > MAX_SECONDS:
            message = Message(
                "{subject} is over {limit} seconds long. Give each utterance a clip of its own, within that.",
                subject=UNNAMED_FILE,
                limit=MAX_SECONDS,
            )
            raise BadAudio(message, "long-audio")
        if samples > MAX_SAMPLES:
            message = Message(
                "{subject} has over {limit:,} samples. Save it in mono, at 48 kHz or less.",
                subject=UNNAMED_FILE,
                limit=MAX_SAMPLES,
            )
            raise BadAudio(message, "audio-samples")
        if channels > 1:
            with np.errstate(all="ignore"):  # NaN and overflow are reported from the result.
                mono = block.samples @ np.full(channels, 1 / channels, np.float32)
            block = replace(block, samples=mono[:, None])
        blocks.append(block)
    return blocks


def _peak(blocks: list[Block]) -> float:
    peak = float(np.max([np.abs(block.samples).max(initial=0) for block in blocks]))
    if not peak <= _MAX_PEAK:
        message = Message(
            "{subject} has samples that are NaN, infinite or far outside -1 to 1. Scale them, and save it again.",
            subject=UNNAMED_FILE,
        )
        raise BadAudio(message, "audio-range")
    return peak
