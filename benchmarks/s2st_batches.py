"""Whether a clip's transcript depends on the others in its batch, and on the precision.

python -m benchmarks.s2st_batches [MODEL]        (about 3 minutes)

On a GPU it takes large-v3-turbo and all of Debian's English Asterisk prompts of 3 to 30 s, in float32 and float16. On
a CPU it takes whisper-tiny and 80 of them, in float32. It fails if a text differs in a precision that it ran.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.speech_sets import prompts
from benchmarks.timing import verdict
from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import whisper
from tests.scoring.model_clips import WHISPER, clip_of


def heard(clips: list[Clip], model: str, precision: str, size: int | None) -> dict[Clip, str]:
    os.environ["SPEECHBOARD_BATCH_SIZE"] = str(size or "")
    found = whisper.transcribe(clips, "en", model, Hooks(), timed=False, precision=precision)
    return {clip: each.text for clip, each in zip(clips, found, strict=True)}


def differing(some: dict[Clip, str], every: dict[Clip, str]) -> int:
    return sum(text != every[clip] for clip, text in some.items())


def main(folder: Path) -> bool:
    on_cuda = torch.cuda.is_available()
    model = sys.argv[1] if sys.argv[1:] else "openai/whisper-large-v3-turbo" if on_cuda else WHISPER
    clips = [clip_of(folder, sound) for sound in prompts("en").values()][: None if on_cuda else 80]
    alone = {each: heard(clips, model, each, 1) for each in (["float32", "float16"] if on_cuda else ["float32"])}
    checks = {}
    for precision, texts in alone.items():
        others = random.Random(0).sample(clips, len(clips) // 2)
        for words, chosen, size in (("the usual batch", clips, None), ("batches of 5, of other clips", others, 5)):
            count = differing(heard(chosen, model, precision, size), texts)
            checks[f"{precision}, {words}: {count} of {len(chosen)} texts differ from the clip's alone"] = not count
    if on_cuda:
        print(f"{differing(alone['float16'], alone['float32'])} of {len(clips)} texts differ between the precisions.")
    return verdict(checks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(Path(temporary)))
