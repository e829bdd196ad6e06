"""The Jaccard error rate, on frames of 10 ms as dscore computes it."""

from collections.abc import Sequence

import numpy as np

from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.der import shared_time
from speechboard_scoring.measures.speech import Speech, Ticks, cuts_of, speech_from
from speechboard_scoring.statistics.metrics import Floats

FRAME = 0.01  # This is in seconds.


def in_frames(speakers: Sequence[str], seconds: Floats, regions: Floats) -> Speech:
    """A frame belongs to a span if it begins in it. One that the last region does not fill is left out."""
    scored = np.minimum(_first_frames(regions), int(regions.max() / FRAME))
    return speech_from(speakers, _first_frames(seconds)).merged().cut_to(scored)


def jaccard_errors(reference: Speech, hypothesis: Speech) -> float:
    """Returns the sum over the reference's speakers, under the pairing that makes it least."""
    if not (reference.names and hypothesis.names):
        return float(len(reference.names))
    cuts = cuts_of(reference.spans, hypothesis.spans)
    shared = shared_time(reference, hypothesis, cuts, np.diff(cuts))
    wanted, given = (np.bincount(side.speakers, np.diff(side.spans)[:, 0]) for side in (reference, hypothesis))
    likeness = shared / (wanted[:, None] + given - shared)
    return len(reference.names) - float(likeness[best_pairs(likeness)].sum())


def _first_frames(seconds: Floats) -> Ticks:
    """Returns the first frame that begins at or after each time, with the frame's own time worked out in floats."""
    frames = np.ceil(seconds / FRAME)
    frames -= (frames - 1) * FRAME >= seconds
    frames += frames * FRAME < seconds
    return frames.astype(np.int64)
