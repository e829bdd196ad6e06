"""How often a clip is taken for the source language, wrongly and rightly, on human speech.

python -m benchmarks.s2st_language [MODEL] [--mandarin TABLE]        (about 5 minutes with openai/whisper-base)

The thresholds were chosen on the first 60 of Debian's Asterisk prompts in English, Spanish and French. This takes up to
60 later ones, and 60 in Italian and Russian, whose speakers are new too. Each is tried against every other language.
"""

import argparse
import tempfile
from collections.abc import Iterable, Mapping
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.speech_sets import MANDARIN_HELP, prompts, recordings
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import whisper
from speechboard_scoring.tasks.s2st.untranslated import is_source_language
from tests.scoring.model_clips import clip_of

CLIPS = 60
FIRST_UNSEEN = {"en": CLIPS, "es": CLIPS, "fr": CLIPS, "it": 0, "ru": 0}


def probabilities(sounds: Iterable[np.ndarray], language: str, model: str) -> list[Mapping[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        clips = [clip_of(Path(folder), samples) for samples in sounds]
        return [each.languages for each in whisper.transcribe(clips, language, model, Hooks(), timed=False)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="openai/whisper-base")
    parser.add_argument("--mandarin", type=Path, metavar="TABLE", help=MANDARIN_HELP)
    arguments = parser.parse_args()
    sounds = {code: list(prompts(code).values())[first : first + CLIPS] for code, first in FIRST_UNSEEN.items()}
    if arguments.mandarin:
        sounds["zh"] = [sound for sound, _ in recordings(arguments.mandarin)][:CLIPS]
    found = {code: probabilities(own, code, arguments.model) for code, own in sounds.items()}
    for is_stated in (True, False):
        print(f"Source language {'stated' if is_stated else 'not stated'}:")
        mistaken, caught = ({code: [] for code in found} for _ in range(2))
        for source, target in permutations(found, 2):
            stated = source if is_stated else None
            mistaken[target] += [is_source_language(clip, stated, target) for clip in found[target]]
            caught[source] += [is_source_language(clip, stated, target) for clip in found[source]]
        for words, verdicts in (("honest clips mistaken", mistaken), ("untranslated ones caught", caught)):
            every = [verdict for own in verdicts.values() for verdict in own]
            each = ", ".join(f"{code} {sum(own)} of {len(own)}" for code, own in verdicts.items())
            print(f"  {sum(every)} of {len(every)} {words} ({each})")


if __name__ == "__main__":
    main()
