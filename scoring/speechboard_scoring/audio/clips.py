"""Audio as the models take it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.audio.decoding import Block, decode
from speechboard_scoring.audio.levels import at_target_level

RATE = 16_000

_STEP_SECONDS = 60  # At a very low rate, one block would otherwise grow to gigabytes.


@dataclass(frozen=True)
class Clip:
    path: Path
    sha256: str  # Models' results are cached under it.
    seconds: float
    is_levelled: bool = False  # Models hear it at the usual level, however loud its file is.

    def levelled(self) -> "Clip":
        return replace(self, sha256=hashlib.sha256(f"{self.sha256} levelled".encode()).hexdigest(), is_levelled=True)

    def samples(self) -> NDArray[np.float32]:
        """Returns what a model hears: mono samples at `RATE`."""
        samples = load_audio(self.path)
        return at_target_level(samples, RATE) if self.is_levelled else samples


def load_audio(path: Path) -> NDArray[np.float32]:
    """Returns a clip that has been checked, as mono samples at `RATE`."""
    return np.concatenate([np.zeros(0, np.float32), *stream_audio(path)])


def load_at_own_rate(path: Path) -> tuple[NDArray[np.float32], int]:
    """Returns a clip that has been checked, as mono samples with their rate."""
    return joined_blocks(list(decode(path)))


def joined_blocks(blocks: Sequence[Block]) -> tuple[NDArray[np.float32], int]:
    """Returns mono samples with their rate, which is `RATE` if the blocks differ in theirs."""
    if any(block.rate != blocks[0].rate for block in blocks):
        return np.concatenate(list(resample(blocks))), RATE
    mono = [each.samples[:, 0] if each.samples.shape[1] == 1 else each.samples.mean(axis=1) for each in blocks]
    return np.concatenate(mono), blocks[0].rate


def stream_audio(path: Path) -> Iterator[NDArray[np.float32]]:
    """Yields a recording of any length as blocks of mono samples at `RATE`. Any step may raise `BadAudio`."""
    return (samples for samples in resample(decode(path)) if len(samples))


def resample(blocks: Iterable[Block]) -> Iterator[NDArray[np.float32]]:
    import soxr

    for rate, run in groupby(blocks, lambda block: block.rate):
        resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
        step = _STEP_SECONDS * rate
        for block in run:
            for start in range(0, len(block.samples), step):
                mono = block.samples[start : start + step].mean(axis=1)
                yield resampler.resample_chunk(mono) if resampler else mono
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
