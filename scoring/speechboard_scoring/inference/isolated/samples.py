"""Audio for STEB's events and speaker models, which hear it through torchaudio's resampler.

That one lets more through near 8 kHz than ours does, and the difference is enough to move events.
"""

import base64
import math

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.audio.decoding import decode
from speechboard_scoring.inference.local import runtime

ZERO_CROSSINGS = 6  # The filter has this many on each side.
BANDWIDTH = 0.99  # This is a share of the lower rate's bandwidth.
MAX_RATE = 192_000  # The filter can have a dozen taps for each hertz.


def samples_of(clip: Clip) -> np.ndarray:
    """Returns mono samples at `RATE`, about within full scale, whatever a file of floats holds."""
    rates, parts = set(), []
    for block in decode(clip.path):
        rates.add(block.rate)
        parts.append(np.nan_to_num(block.samples.mean(axis=1), posinf=0, neginf=0))
    if clip.is_levelled or len(rates) != 1 or max(rates) > MAX_RATE:
        return runtime.samples_of(clip)
    samples = np.concatenate(parts)
    return resampled(samples / np.abs(samples).max(initial=1), rates.pop())


def resampled(samples: np.ndarray, rate: int) -> np.ndarray:
    """Applies a sinc filter under a Hann window. torchaudio itself needs gigabytes for a rate such as 44,101."""
    from scipy.signal import resample_poly

    if rate == RATE or not len(samples):
        return samples
    common = math.gcd(rate, RATE)
    up, down = RATE // common, rate // common
    step = BANDWIDTH / max(up, down)  # Taps are this many zero crossings apart.
    reach = int(ZERO_CROSSINGS / step)
    places = np.arange(-reach, reach + 1) * step
    taps = step * np.sinc(places) * np.cos(places * np.pi / (2 * ZERO_CROSSINGS)) ** 2
    return resample_poly(samples, up, down, window=taps.astype(np.float32))


def packed(samples: np.ndarray) -> str:
    return base64.b64encode(samples.astype(np.float32).tobytes()).decode()
