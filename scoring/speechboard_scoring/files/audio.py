"""Audio as the models take it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

_BLOCK_SAMPLES = 2**20


@dataclass(frozen=True)
class Clip:
    path: Path
    sha256: str  # of the file's bytes
    seconds: float


def load(path: Path) -> NDArray[np.float32]:
    """A clip that has been checked, as mono samples at `RATE`."""
    import soundfile
    import soxr

    # By descriptor, so that the format is told from the content and never from the name.
    with path.open("rb") as stream, soundfile.SoundFile(stream.fileno(), closefd=False) as sound:
        resampler = soxr.ResampleStream(sound.samplerate, RATE, 1) if sound.samplerate != RATE else None
        parts = []
        while True:
            block = sound.read(_BLOCK_SAMPLES // sound.channels, dtype="float32", always_2d=True)
            mono = block.mean(axis=1)
            parts.append(resampler.resample_chunk(mono, last=not len(block)) if resampler else mono)
            if not len(block):
                return np.concatenate(parts)
