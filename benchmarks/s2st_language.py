"""How often a clip is taken for the source language, wrongly and rightly, on human speech.

python -m benchmarks.s2st_language [MODEL]        (about 5 minutes with openai/whisper-base, the default)

The clips are the first 60 prompts of 3 to 30 s in each of Debian's
asterisk-core-sounds-en-g722, -es-g722 and -fr-g722. Each is tried against both other languages.
"""

import sys
import tempfile
from itertools import permutations
from pathlib import Path

from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import whisper
from speechboard_scoring.tasks.s2st.untranslated import is_source_language
from tests.scoring.model_clips import PROMPTS, clip_of, decode_prompt

CLIPS = 60
NOT_SPEECH = ("tt-monkeys",)


def probabilities(language: str, model: str) -> list[dict[str, float]]:
    sounds = [
        decode_prompt(path) for path in sorted(PROMPTS.glob(f"{language}_*/*.g722")) if path.stem not in NOT_SPEECH
    ]
    if not sounds:
        raise SystemExit(f"Install asterisk-core-sounds-{language}-g722.")
    with tempfile.TemporaryDirectory() as folder:
        clips = [clip_of(Path(folder), samples) for samples in sounds]
        return whisper.languages([clip for clip in clips if 3 <= clip.seconds <= 30][:CLIPS], model, Hooks())


def main() -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else "openai/whisper-base"
    found = {language: probabilities(language, model) for language in ("en", "es", "fr")}
    for is_stated in (True, False):
        mistaken, caught = [], []
        for source, target in permutations(found, 2):
            stated = source if is_stated else None
            mistaken += [is_source_language(clip, stated, target) for clip in found[target]]
            caught += [is_source_language(clip, stated, target) for clip in found[source]]
        print(
            f"Source language {'stated' if is_stated else 'not stated'}: {sum(mistaken)} of {len(mistaken)} honest "
            f"clips mistaken, {sum(caught)} of {len(caught)} untranslated ones caught"
        )


if __name__ == "__main__":
    main()
