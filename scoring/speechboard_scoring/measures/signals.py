"""How close an enhanced signal is to the clean one. Both have one channel, one rate and one length."""

import warnings

import numpy as np

from speechboard_scoring.statistics.metrics import Floats

MAX_DECIBELS = 50.0
FILTER_TAPS = 512
WORST_PESQ = 1.0
NARROW_BAND, WIDE_BAND = 8000, 16_000


def si_sdr(clean: Floats, enhanced: Floats) -> float:
    """Le Roux and others, 2019. Means are not removed.

    >>> round(si_sdr(np.array([1.0, 0]), np.array([30.0, 3])), 6)
    20.0
    """
    return _decibels(float((clean @ enhanced) ** 2 / (clean @ clean) / (enhanced @ enhanced)))


def sdr(clean: Floats, enhanced: Floats) -> float:
    """BSS Eval (Vincent and others, 2006): whatever a short filter makes of the clean signal is no distortion."""
    from scipy.fft import irfft, next_fast_len, rfft
    from scipy.linalg import solve_toeplitz

    size = next_fast_len(len(clean) + FILTER_TAPS, real=True)
    wanted, given = (rfft(each / np.linalg.norm(each), size) for each in (clean, enhanced))
    auto, cross = (irfft(wanted.conj() * each, size)[:FILTER_TAPS] for each in (wanted, given))
    auto[0] += 1e-12  # A signal with an empty band would leave the filter undetermined.
    return _decibels(cross @ solve_toeplitz(auto, cross))


def estoi(clean: Floats, enhanced: Floats, rate: int) -> float:
    """Jensen and Taal, 2016. A clip with under 0.4 s of speech gets 0.00001."""
    from pystoi import stoi

    # pystoi adds noise from NumPy's global generator, which decides the score of any stretch of digital silence.
    state = np.random.get_state()
    np.random.seed(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(stoi(clean, enhanced, rate, extended=True))
    finally:
        np.random.set_state(state)


def pesq(clean: Floats, enhanced: Floats, rate: int) -> float | None:
    """ITU-T P.862. It is None if PESQ finds no speech in the clean signal, so that no system can choose that."""
    import soxr
    from pesq import PesqError
    from pesq import pesq as measure

    band, mode = (WIDE_BAND, "wb") if rate >= WIDE_BAND else (NARROW_BAND, "nb")
    if rate != band:
        clean, enhanced = (soxr.resample(each, rate, band) for each in (clean, enhanced))
    score = measure(band, clean, enhanced, mode, on_error=PesqError.RETURN_VALUES)
    if score > 0:
        return float(score)
    return WORST_PESQ if measure(band, clean, clean, mode, on_error=PesqError.RETURN_VALUES) > 0 else None


def _decibels(share: float) -> float:
    """`share` is how much of the enhanced signal's energy the clean one explains."""
    min_share = 1 / (1 + 10 ** (MAX_DECIBELS / 10))
    share = min(max(share, min_share), 1 - min_share)
    return float(np.clip(10 * np.log10(share / (1 - share)), -MAX_DECIBELS, MAX_DECIBELS))
