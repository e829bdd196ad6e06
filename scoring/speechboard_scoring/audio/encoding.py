"""The audio that we write ourselves: clips for a report's players, and a tone for examples."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip, load_at_own_rate, load_audio
from speechboard_scoring.audio.levels import at_target_level

MAX_PLAYED_RATE = 48_000


def encode(samples: np.ndarray, file_format: str, rate: int = RATE) -> bytes:
    """Returns a file of 16 bits. Samples beyond full scale are clipped."""
    import soundfile

    content = io.BytesIO()
    soundfile.write(content, samples.clip(-1, 1), rate, format=file_format, subtype="PCM_16")
    return content.getvalue()


def playable(clips: Iterable[Clip | None]) -> Iterator[bytes]:
    """Yields each clip as the models hear it. It is encoded anew, so that no browser parses a team's file."""
    return (encode(load_audio(clip.path), "FLAC") if clip else b"" for clip in clips)


def playable_in_full(clips: Iterable[Clip | None]) -> Iterator[bytes]:
    """Works as `playable` does, but keeps the frequencies that models do not hear, and evens out the level."""
    import soxr

    for clip in clips:
        if clip is None:
            yield b""
            continue
        samples, rate = load_at_own_rate(clip.path)
        if not RATE // 2 <= rate <= MAX_PLAYED_RATE:
            wanted = RATE if rate < RATE else MAX_PLAYED_RATE
            samples, rate = soxr.resample(samples, rate, wanted), wanted
        yield encode(at_target_level(samples, rate), "FLAC", rate)


def decode_own(content: bytes) -> tuple[np.ndarray, int]:
    """Reads what `encode` wrote. A file from anyone else goes through `read_recording`."""
    import soundfile

    return soundfile.read(io.BytesIO(content), dtype="float32")


def levelled_wav(content: bytes) -> bytes:
    """Turns a playable clip into one for a listening test, where the louder of two would sound better."""
    samples, rate = decode_own(content)
    return encode(at_target_level(samples, rate), "WAV", rate)


def beep_flac(rate: int, frames: int) -> bytes:
    """The beep is followed by silence, so that a clip of any length takes little space."""
    samples = np.zeros(frames)
    samples[: rate // 10] = np.sin(2 * np.pi * 400 * np.arange(min(frames, rate // 10)) / rate) / 8
    return encode(samples, "FLAC", rate)


def tone_wav() -> bytes:
    return encode(np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE) / 8, "WAV")
