"""The picture of a report's clip."""

import io

import numpy as np

from speechboard_scoring.audio.encoding import decode_own

WIDTH, HEIGHT = 480, 128
WINDOW_SECONDS = 0.032
# Every picture has this scale, so that two of them can be compared. It is in dB below a tone at full scale.
FAINTEST, LOUDEST = -95, -20


def spectrogram_jpeg(playable: bytes) -> bytes:
    """Time runs to the right, and frequency rises evenly to half the clip's rate."""
    from matplotlib.image import imsave

    samples, rate = decode_own(playable)
    size = max(2 * HEIGHT, round(WINDOW_SECONDS * rate))
    window, padded = np.hanning(size), np.pad(samples, size // 2 + 1)
    starts = np.linspace(0, len(samples), WIDTH).astype(int)
    powers = np.abs(np.fft.rfft(padded[starts[:, None] + np.arange(size)] * window) * 2 / window.sum()) ** 2
    edges = np.linspace(0, powers.shape[1], HEIGHT + 1).astype(int)
    bands = np.add.reduceat(powers, edges[:-1], axis=1) / np.diff(edges)
    content = io.BytesIO()
    decibels = 10 * np.log10(bands.T + 1e-20)
    imsave(content, decibels, vmin=FAINTEST, vmax=LOUDEST, cmap="magma", origin="lower", format="jpeg")
    return content.getvalue()
