"""Telling that a clip is a copy of its source: from a few hundred bytes about that source, or from all of it."""

import hashlib

import numpy as np
from pydantic import BaseModel, ConfigDict

from speechboard_scoring.audio.recordings import SILENCE, Recording
from speechboard_scoring.statistics.metrics import Floats

_POINTS = 128
_MIN_LOUD_POINTS = 12  # Fewer could agree by chance.
_MIN_CORRELATION = 0.9
_LENGTH_TOLERANCE = 0.05  # This is in seconds.
_MIN_SHIFTED_CORRELATION = 0.8  # Two takes of one sentence by one person stay far below this.

# The points are unevenly spaced, so that no two pitches look alike. Each is the mean over a millisecond, which keeps
# the low frequencies that resampling and codecs leave alone.
_PLACES = (np.arange(_POINTS) + np.arange(_POINTS) ** 2 * (5**0.5 - 1) / 2 % 1) / _POINTS
_OFFSETS = np.arange(16) / 16_000


class Fingerprint(BaseModel):
    model_config = ConfigDict(frozen=True)

    seconds: float
    digest: str  # It covers the samples, whatever file holds them.
    sketch: str  # It holds points of the waveform as hex, and is empty if too few are loud.


def fingerprint(source: Recording) -> Fingerprint:
    points = _points(source, source.clip.seconds)
    top = np.abs(points).max()
    telling = top > SILENCE and np.count_nonzero(np.abs(points) > top / 10) >= _MIN_LOUD_POINTS
    sketch = np.round(points * 127 / top).astype(np.int8).tobytes().hex() if telling else ""
    return Fingerprint(seconds=source.clip.seconds, digest=_digest(source), sketch=sketch)


def is_copy(recording: Recording, source: Fingerprint) -> bool:
    if abs(recording.clip.seconds - source.seconds) > _LENGTH_TOLERANCE:
        return False
    if source.sketch:
        theirs = np.frombuffer(bytes.fromhex(source.sketch), np.int8).astype(float)
        ours = _points(recording, source.seconds)
        return bool(abs(ours @ theirs) > _MIN_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs))
    return _digest(recording) == source.digest


def holds_copy(samples: np.ndarray, source: np.ndarray) -> bool:
    """Tells whether half of either is the other's waveform, at any gain. So a copy may be cut, padded or continued."""
    from scipy.signal import fftconvolve

    ours, theirs = (each - each.mean(dtype=float) for each in (samples, source))
    products = fftconvolve(ours, theirs[::-1])
    shifts = np.arange(1 - len(theirs), len(ours))
    own, other = _energy_from(ours, shifts, len(theirs)), _energy_from(theirs, -shifts, len(ours))
    is_enough = (own > ours @ ours / 2) | (other > theirs @ theirs / 2)
    # Rounding would decide where one side is all but silent.
    is_enough &= (own > 1e-6 * (ours @ ours)) & (other > 1e-6 * (theirs @ theirs))
    return bool((is_enough & (products**2 > _MIN_SHIFTED_CORRELATION**2 * own * other)).any())


def _energy_from(samples: Floats, starts: np.ndarray, length: int) -> Floats:
    sums = np.concatenate([[0], np.cumsum(samples**2)])
    return sums.take(starts + length, mode="clip") - sums.take(starts, mode="clip")


def _points(recording: Recording, seconds: float) -> Floats:
    indexes = np.rint((_PLACES[:, None] * seconds + _OFFSETS) * recording.rate).astype(int)
    points = recording.samples.take(indexes, mode="clip").mean(axis=1, dtype=float)
    return points - points.mean()


def _digest(recording: Recording) -> str:
    return hashlib.sha256(recording.samples.data).hexdigest()[:32]
