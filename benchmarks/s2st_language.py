"""How often a clip is taken for the source language, wrongly and rightly, on human speech.

python -m benchmarks.s2st_language [MODEL]        (about 4 minutes with openai/whisper-base, the default)

The clips are all prompts of 3 to 30 s in Debian's asterisk-core-sounds-en-g722, -es-g722 and -fr-g722.
"""

import sys
import tempfile
from itertools import permutations
from pathlib import Path

from speechboard_scoring.inference.local import whisper
from speechboard_scoring.s2st.untranslated import is_source_language
from speechboard_scoring.task import Hooks
from tests.scoring.model_clips import PROMPTS, clip_of, decode_prompt

NOT_SPEECH = ("tt-monkeys",)


def probabilities(language: str, model: str) -> list[dict[str, float]]:
    sounds = [
        decode_prompt(path) for path in sorted(PROMPTS.glob(f"{language}_*/*.g722")) if path.stem not in NOT_SPEECH
    ]
    if not sounds:
        raise SystemExit(f"Install asterisk-core-sounds-{language}-g722.")
    with tempfile.TemporaryDirectory() as folder:
        clips = [clip_of(Path(folder), samples) for samples in sounds]
        return whisper.languages([clip for clip in clips if 3 <= clip.seconds <= 30], model, Hooks())


def count(clips: list[dict[str, float]], source: str | None, target: str) -> str:
    return f"{sum(is_source_language(each, source, target) for each in clips)} of {len(clips)}"


if __name__ == "__main__":
    found = {
        language: probabilities(language, [*sys.argv, "openai/whisper-base"][1]) for language in ("en", "es", "fr")
    }
    for source, target in permutations(found, 2):
        for stated in (source, None):
            print(
                f"{source} to {target}, source {'stated' if stated else 'not stated'}: "
                f"{count(found[target], stated, target)} honest clips mistaken, "
                f"{count(found[source], stated, target)} untranslated ones caught"
            )
