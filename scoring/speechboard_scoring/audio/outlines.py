"""What is left of a clip when its level, its rate or its format changes."""

import hashlib
from collections.abc import Iterable

import numpy as np

from speechboard_scoring.audio.encoding import decode_own
from speechboard_scoring.statistics.marks import Marks, measured_marks

PIECES = 8


def clip_marks(clips: Iterable[bytes]) -> Marks:
    """Takes a report's clips. No clip is the right one, so each counts as an error."""
    pairs = [_digest_and_outline(clip) if clip else (None, None) for clip in clips]
    return measured_marks([digest for digest, _ in pairs], [outline for _, outline in pairs])


def _digest_and_outline(clip: bytes) -> tuple[str, str]:
    """An outline is the length in tenths of a second, and the order of the clip's pieces by their energy."""
    samples, rate = decode_own(clip)
    energies = [np.square(piece).sum() for piece in np.array_split(samples, PIECES)]
    outline = f"{len(samples) / rate:.1f} {np.argsort(energies, kind='stable').tolist()}"
    return hashlib.sha256(samples.tobytes()).hexdigest(), outline
