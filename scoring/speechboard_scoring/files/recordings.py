"""Decoding a file of audio that nobody has vouched for."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.files import File
from speechboard_scoring.files.audio import Clip
from speechboard_scoring.findings import Findings, quote

MAX_SECONDS = 300
MAX_SAMPLES = 30_000_000  # over all channels, which bounds memory
SILENCE = 0.001  # a peak of -60 dB

# Those past the first four cannot all be read, but they show that audio was meant to be scored.
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".oga", ".opus", ".m4a", ".aac", ".wma", ".aif", ".aiff", ".pcm")

_LOUDEST = 100  # float samples may overshoot 1 a little
_UNKNOWN_FRAMES = 2**62
_STREAMED_WAV_BYTES = 0x7F00_0000  # a writer that cannot seek claims about 2 or 4 GiB
_SHORT_OGG = re.compile("lacks an end-of-stream|Junk after the last page")
_SHORT_WAV = re.compile(r"^data : (\d+) \(should be \d+\)", re.MULTILINE)


class _BadAudio(Exception):
    """Its words finish a sentence that begins with the file's name."""


@dataclass(frozen=True)
class Recording:
    clip: Clip
    samples: NDArray[np.float32]  # mono
    rate: int
    peak: float


def read_recording(file: File, findings: Findings) -> Recording | None:
    """None after an error. Every sample is decoded, so that no fault is left for a model to meet."""
    try:
        samples, rate = _decode(file)
        peak = float(np.maximum(samples.max(initial=0), -samples.min(initial=0)))
        if not peak <= _LOUDEST:
            raise _BadAudio("has samples that are NaN, infinite or far outside -1 to 1. Scale them, and save it again.")
    except _BadAudio as fault:
        findings.error(f"audio-{fault}", f"{quote(file.name)} {fault}", file.name)
        return None
    with file.path.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    return Recording(Clip(file.path, sha256, len(samples) / rate), samples, rate, peak)


def _decode(file: File) -> tuple[NDArray[np.float32], int]:
    import soundfile

    with file.path.open("rb", buffering=0) as stream:
        try:
            sound = soundfile.SoundFile(stream.fileno(), closefd=False)
        except soundfile.SoundFileError:
            raise _BadAudio("is not audio that can be read. Save it as WAV, FLAC, OGG or MP3.") from None
        with sound:
            declared = sound.frames if sound.frames < _UNKNOWN_FRAMES else 0
            _check_length(declared, sound)
            try:
                frames = sound.read(declared or MAX_SAMPLES // sound.channels + 1, dtype="float32")
            except soundfile.SoundFileError:
                frames = None
            if frames is None or _is_cut_short(file, sound, declared - len(frames)):
                raise _BadAudio("is damaged or cut short. Save it again.")
            _check_length(len(frames), sound)
            if frames.ndim > 1:
                with np.errstate(all="ignore"):  # NaN and overflow are reported from the result
                    frames = frames @ np.full(sound.channels, 1 / sound.channels, np.float32)
            return frames, sound.samplerate


def _check_length(frames: int, sound: Any) -> None:
    if frames > MAX_SECONDS * sound.samplerate:
        raise _BadAudio(f"is over {MAX_SECONDS} seconds long. Give each utterance a clip of its own, within that.")
    if frames * sound.channels > MAX_SAMPLES:
        raise _BadAudio(f"has over {MAX_SAMPLES:,} samples. Save it in mono, at 48 kHz or less.")


def _is_cut_short(file: File, sound: Any, frames_missing: int) -> bool:
    """libsndfile reads what is there, and notes in its log at most that the rest is not."""
    if sound.format == "MP3":
        # Without one of these headers, the length is only an estimate.
        return frames_missing > 0 and re.search(b"Xing|Info", file.head(4096)) is not None
    if sound.format == "OGG":
        return frames_missing > 0 or sound.frames >= _UNKNOWN_FRAMES or bool(_SHORT_OGG.search(sound.extra_info))
    short = _SHORT_WAV.search(sound.extra_info)
    return frames_missing > 0 or (short is not None and int(short[1]) < _STREAMED_WAV_BYTES)
