"""Clips for the tests of models, and hooks that remember."""

import hashlib
import io
import re
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks
from tests.parts import require

WHISPER = "openai/whisper-tiny"
PROMPTS = Path("/usr/share/asterisk/sounds")


class Remembering(Hooks):
    def __init__(self):
        self.kept, self.work = {}, []

    def progress(self, stage, done, total):
        if done == 0:
            self.work.append((stage, total))

    def recall(self, keys):
        return {key: self.kept[key] for key in keys if key in self.kept}

    def remember(self, entries):
        self.kept.update(entries)


def spoken(text):
    espeak = require(shutil.which("espeak-ng"), "espeak-ng is not installed")
    sound = subprocess.run([espeak, "-v", "en-us", "-s", "145", "--stdout", text], capture_output=True, check=True)
    samples, rate = soundfile.read(io.BytesIO(sound.stdout), dtype="float32")
    return soxr.resample(samples, rate, RATE)


def silence(seconds):
    return np.zeros(round(seconds * RATE), dtype="float32")


def tone(seconds, hertz=220):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype("float32")


def clip_of(folder, *parts):
    samples = np.concatenate(parts)
    digest = hashlib.sha256(samples.tobytes()).hexdigest()
    soundfile.write(folder / f"{digest}.wav", samples, RATE, subtype="FLOAT")
    return Clip(folder / f"{digest}.wav", digest, len(samples) / RATE)


def read_aloud():
    """Five sentences of a LibriVox reading, as pairs of samples and words."""
    folder = Path("/usr/share/pocketsphinx/test/data/librivox")
    require(folder.is_dir(), "needs Debian's pocketsphinx-testdata")
    lines = re.findall(r"<s> (.*) </s> \((.*)\)", (folder / "transcription").read_text())
    return [(soundfile.read(folder / f"{name}.wav", dtype="float32")[0], words) for words, name in lines]


def spanish(name):
    """A prompt of the Asterisk telephone system, spoken by a person."""
    path = PROMPTS / f"es_MX_f_Allison/{name}.g722"
    require(path.is_file(), "needs Debian's asterisk-core-sounds-es-g722")
    return decode_prompt(path)


def decode_prompt(path):
    with av.open(path, format="g722") as sound:
        frames = [frame.to_ndarray()[0] for frame in sound.decode(audio=0)]
    return np.concatenate(frames).astype("float32") / 2**15
