"""Clips for the tests of models, and hooks that remember."""

import hashlib
import io
import shutil
import subprocess

import numpy as np
import soundfile
import soxr

from speechboard_scoring.files.audio import RATE, Clip
from speechboard_scoring.task import Hooks
from tests.parts import require

WHISPER = "openai/whisper-tiny"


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
