"""When a speaker is heard: active frames, and inter-pausal units (IPUs).

Times are floats in seconds, as StanceBench keeps them. Exact arithmetic would break ties at its limits differently.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Mask = NDArray[np.bool_]

FRAME, HOP = 0.025, 0.01
MIN_PAUSE = 0.3  # A shorter pause does not end an IPU.
JOIN = 0.25  # This much silence is put between IPUs.

_TINY = 1e-12  # This keeps digital silence below the thresholds.


def frame_and_hop(rate: int) -> tuple[int, int]:
    return round(rate * 25 / 1000), round(rate * 10 / 1000)


def frame_rms(samples: Samples, rate: int) -> Samples:
    frame, hop = frame_and_hop(rate)
    if not len(samples):
        return samples
    frames = sliding_window_view(samples, min(frame, len(samples)))[::hop]
    return np.sqrt(np.vecdot(frames, frames) / frames.shape[1] + _TINY)


def active_frames(rms: Samples) -> Mask:
    """A stretch starts at the upper threshold, and lasts while frames reach the lower.

    >>> active_frames(np.array([1, 1, 1, 2, 9, 2, 1, 2, 1], "float32")).nonzero()[0].tolist()
    [4, 5]
    """
    if not len(rms):
        return np.zeros(0, bool)
    median = float(np.median(rms))
    deviation = float(np.median(np.abs(rms - median)))
    upper = max(3 * float(np.percentile(rms, 20)), median + 2.5 * deviation)
    places = np.arange(len(rms))
    last_loud = np.maximum.accumulate(np.where(rms >= upper, places, -1))
    last_quiet = np.maximum.accumulate(np.where(rms < 0.6 * upper, places, -1))
    return last_loud > last_quiet


def active_time(frames: Mask, rate: int) -> float:
    return int(frames.sum()) * (frame_and_hop(rate)[1] / rate)


@dataclass(frozen=True, eq=False)
class Ipu:
    start: float
    end: float
    samples: Samples
    frames: Mask  # They go by its own thresholds, and not the recording's.
    active: float


class Span(NamedTuple):
    start: float
    end: float


def find_ipus(samples: Samples, rate: int) -> list[Ipu]:
    frame, hop = frame_and_hop(rate)
    rms = frame_rms(samples, rate)
    active = np.flatnonzero(active_frames(rms))
    pauses = np.flatnonzero(np.diff(active) > int(MIN_PAUSE * rate / hop + 1e-9)) + 1
    ipus = []
    for first, after in pairwise([0, *pauses.tolist(), len(active)] if len(active) else []):
        first_frame, last_frame = int(active[first]), int(active[after - 1])
        start, end = first_frame * hop, min(last_frame * hop + frame, len(samples))
        frames = active_frames(rms[first_frame : last_frame + 1])
        ipus.append(Ipu(start / rate, end / rate, samples[start:end], frames, active_time(frames, rate)))
    return ipus


def total_active(ipus: Sequence[Ipu]) -> float:
    total = 0.0
    for ipu in ipus:  # `sum` rounds differently from Python 3.12 on.
        total += ipu.active
    return total


@dataclass(frozen=True)
class Sound:
    """IPUs joined, and perhaps trimmed."""

    ipus: Sequence[Ipu]
    samples: Samples
    rate: int
    offset: int = 0  # This many samples were trimmed from its start.

    @classmethod
    def joined(cls, ipus: Sequence[Ipu], rate: int) -> "Sound":
        silence = np.zeros(round(JOIN * rate), np.float32)
        return cls(ipus, np.concatenate([part for ipu in ipus for part in (silence, ipu.samples)][1:]), rate)

    def spans(self) -> list[Span]:
        """Returns the times in the recording of what is left."""
        spans, place = [], -self.offset
        for ipu in self.ipus:
            first, after = max(-place, 0), min(len(self.samples) - place, len(ipu.samples))
            if first < after:
                spans.append(Span(ipu.start + first / self.rate, ipu.start + after / self.rate))
            place += len(ipu.samples) + round(JOIN * self.rate)
        return spans
