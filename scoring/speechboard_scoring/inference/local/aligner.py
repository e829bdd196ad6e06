"""The times of a transcript's words, by Qwen3-ForcedAligner."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import qwen, runtime
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.messages import Message

STAGE = Stage("qwen-aligner", revision=1, title=Message("Timing words"))
ROLE = Message("word alignment")
MAX_TOKENS = 10_000  # This counts a token for each byte of a text. Five minutes of fast speech have fewer.
CHARACTERS_PER_SECOND = 25  # Nobody speaks this fast.
WHOLE_CLIP = 10**8  # This is in frames of 10 ms.


class AlignedWord(NamedTuple):
    text: str  # It has only letters, digits and apostrophes. A Chinese character is a word.
    start: float
    end: float


class _Case(NamedTuple):
    samples: np.ndarray
    seconds: float
    text: str


def align(
    clips: Sequence[Clip], texts: Sequence[str], name: str, hooks: Hooks, *, precision: str
) -> list[list[AlignedWord]]:
    def compute(wanted: Sequence[tuple[Clip, str]]) -> Iterator[dict[int, list[AlignedWord]]]:
        def prepare(index: int) -> _Case:
            clip, text = wanted[index]
            return _Case(runtime.samples_of(clip), clip.seconds, text)

        with runtime.running(ROLE):
            model, processor = _load(name, precision)
        # A long text needs as much memory as the long clip that would hold it.
        seconds = [max(clip.seconds, len(text) / CHARACTERS_PER_SECOND) for clip, text in wanted]
        return qwen.shortest_first(ROLE, model, seconds, prepare, lambda batch: _align(batch, model, processor))

    pairs = list(zip(clips, texts, strict=True))
    spoken = [(clip, text) for clip, text in pairs if text.strip()]
    recipe = [name, precision, MAX_TOKENS, WHOLE_CLIP]
    results = run_stage(hooks, STAGE, recipe, spoken, lambda pair: [pair[0].sha256, pair[1]], compute)
    found = dict(zip(spoken, results, strict=True))
    return [[AlignedWord(*word) for word in found.get(pair, [])] for pair in pairs]


@cache
def _load(name: str, precision: str) -> tuple[Any, Any]:
    model, processor = qwen.load(ROLE, name, "Qwen3ASRForTokenClassification", precision)
    # transformers has the encoder attend within windows of 8 s. Qwen's own code, as STEB runs it, has no windows.
    model.model.audio_tower.n_window_infer = WHOLE_CLIP
    return model, processor


def _align(cases: Sequence[_Case], model: Any, processor: Any) -> list[list[AlignedWord]]:
    # Splitting drops all punctuation, so no text can spell a control token.
    words = [processor.split_words_for_alignment(case.text) for case in cases]
    wanted = {
        index: (case.samples, first) for index, case in enumerate(cases) if (first := _within_limit(words[index]))
    }
    timed = dict(zip(wanted, _predict(list(wanted.values()), model, processor), strict=True)) if wanted else {}

    results = []
    for index, case in enumerate(cases):
        aligned = timed.get(index, [])
        end = max(case.seconds, aligned[-1].end if aligned else 0)
        results.append(aligned + [AlignedWord(word, end, end) for word in words[index][len(aligned) :]])
    return results


def _predict(pairs: Sequence[tuple[np.ndarray, list[str]]], model: Any, processor: Any) -> list[list[AlignedWord]]:
    inputs = [processor.prepare_forced_aligner_inputs([samples], [" ".join(words)])[0] for samples, words in pairs]
    batch = qwen.batch_of(inputs, model, processor)
    logits = model(**batch, use_cache=False).logits
    tokens, time_token = batch["input_ids"], model.config.timestamp_token_id
    runtime.finite(logits[tokens == time_token])
    rows = processor.decode_forced_alignment(logits, tokens, [words for _, words in pairs], time_token)
    return [[AlignedWord(word["text"], word["start_time"], word["end_time"]) for word in row] for row in rows]


def _within_limit(words: Sequence[str]) -> list[str]:
    """Returns the first words that fit, each with two tokens for its times. The rest are put at the clip's end."""
    totals = accumulate(len(word.encode()) + 2 for word in words)
    return [word for word, total in zip(words, totals, strict=True) if total <= MAX_TOKENS]
