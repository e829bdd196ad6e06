"""Small s2st references and submissions, written on the spot."""

import json
from pathlib import Path

import numpy as np
import soundfile

from speechboard_scoring import evaluate

DEMO = Path(__file__).parents[2] / "fixtures" / "steb"
SENTENCES = {"a": "The rain has stopped at last.", "b": "Please close the window before you go."}


def noise(seconds, seed=0, rate=16_000):
    return np.random.default_rng(seed).uniform(-0.3, 0.3, round(seconds * rate))


def write_clip(path, samples, rate=16_000, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:  # Given a name, soundfile would wait for the disk.
        soundfile.write(file, samples, rate, **settings)
    return path


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


class Files:
    """Two sources of a second each, and a perfect submission whose rows and clips a test then changes."""

    def __init__(self, folder):
        self.ref, self.hyp = folder / "ref", folder / "hyp"
        self.sources, self.rows = [], []
        for seed, (item, text) in enumerate(SENTENCES.items()):
            path = f"audio/{item}.wav"
            self.sources.append({"id": item, "text": "雨停了", "translation": {"en": text}, "wav_path": path})
            self.rows.append({"id": item, "hyp_text": text, "hyp_wav_path": path})
            write_clip(self.ref / path, noise(1, seed))
            write_clip(self.hyp / path, noise(1, seed + 10))

    def save(self):
        write_rows(self.ref / "benchmark.jsonl", self.sources)
        if self.rows:
            write_rows(self.hyp / "results.jsonl", self.rows)

    def replace_clip(self, name, samples, rate=16_000, **settings):
        """Gives the first row another clip."""
        self.rows[0]["hyp_wav_path"] = name
        return write_clip(self.hyp / name, samples, rate, **settings)

    def score(self, **options):
        self.save()
        return evaluate("s2st", self.ref, self.hyp, options)
