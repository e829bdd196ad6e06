"""One level for all clips, so that no model and no listener can favour a louder or a softer copy."""

import numpy as np
from numpy.typing import NDArray

TARGET_LEVEL = 10 ** (-26 / 20)  # Listening tests of speech use -26 dB (ITU-T P.830).
FRAME_SECONDS = 0.02
ACTIVE_SHARE = 0.01  # A frame with less of the mean power is a pause.


def at_target_level(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """Scales the clip by its power outside pauses. A clip whose peaks would be clipped stays softer."""
    if not len(samples):
        return samples
    squares = (samples - samples.mean(dtype=float)) ** 2
    frame = min(len(squares), max(1, round(FRAME_SECONDS * rate)))
    powers = squares[: len(squares) // frame * frame].reshape(-1, frame).mean(axis=1)
    if not powers.any():
        return samples
    level = np.sqrt(powers[powers >= ACTIVE_SHARE * powers.mean()].mean())
    return samples * np.float32(min(TARGET_LEVEL / level, 1 / float(np.abs(samples).max())))
