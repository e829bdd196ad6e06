"""Speech recognition, and telling the language, by Qwen3-ASR."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import qwen, runtime
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.messages import Message

STAGE = Stage("qwen-asr", revision=2, title=Message("Transcribing"))
ROLE = Message("speech recognition")
NEW_TOKENS = 1024
TOP_LANGUAGES = 5


def transcribe(clips: Sequence[Clip], language: str, name: str, hooks: Hooks, *, precision: str) -> list[Transcript]:
    """Returns the text as the model wrote it, loops included, and the likeliest languages. Silence has neither.

    The probabilities need not add up to 1: the model can also answer that it hears no speech.
    """
    code = primary_language(language)

    def compute(wanted: Sequence[Clip]) -> Iterator[dict[int, Transcript]]:
        with runtime.running(ROLE):
            model, processor = _load(name, precision)

        def work(waves: Sequence[np.ndarray]) -> list[Transcript]:
            sounding = {index: wave for index, wave in enumerate(waves) if not runtime.is_silent(wave)}
            heard = _recognize(list(sounding.values()), code, model, processor) if sounding else []
            by_index = dict(zip(sounding, heard, strict=True))
            return [by_index.get(index, Transcript("", [])) for index in range(len(waves))]

        seconds = [clip.seconds for clip in wanted]
        return qwen.shortest_first(ROLE, model, seconds, lambda index: runtime.samples_of(wanted[index]), work)

    recipe = [name, code, precision, NEW_TOKENS, TOP_LANGUAGES]
    return [Transcript(*each) for each in run_stage(hooks, STAGE, recipe, clips, lambda clip: clip.sha256, compute)]


@cache
def _load(name: str, precision: str) -> tuple[Any, Any]:
    return qwen.load(ROLE, name, "Qwen3ASRForConditionalGeneration", precision)


class _ForcedOpening:
    """This logits processor writes the first tokens for the model, and keeps what it would have chosen itself."""

    def __init__(self, tokens: list[int]) -> None:
        self._tokens = iter(tokens)
        self.first_scores: Any = None
        self.peaks: Any = 0  # A NaN at any step stays in this sum, so no step need wait for the device.

    def __call__(self, _written: Any, scores: Any) -> Any:
        self.peaks = self.peaks + scores.amax(dim=-1).sum()
        if self.first_scores is None:
            self.first_scores = scores
        if (token := next(self._tokens, None)) is not None:
            scores = scores.new_full(scores.shape, -np.inf)
            scores[:, token] = 0
        return scores


def _recognize(waves: Sequence[np.ndarray], code: str, model: Any, processor: Any) -> list[Transcript]:
    """The model answers "language English<asr_text>" and then the text, so one pass gives both."""
    from transformers import LogitsProcessorList
    from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME as NAMES

    if code not in NAMES:
        raise ModelUnavailable(
            Message('The {role} model does not know the language "{language}".', role=ROLE, language=code)
        )
    tokenizer = processor.tokenizer
    messages = [{"role": "system", "content": ""}, {"role": "user", "content": [{"type": "audio", "audio": ""}]}]
    prompt = processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False) + "language"
    singles = [processor(text=[prompt], audio=[wave], audio_kwargs={"device": str(model.device)}) for wave in waves]
    inputs = qwen.batch_of(singles, model, processor)
    forced = tokenizer.encode(f" {NAMES[code]}<asr_text>", add_special_tokens=False)
    opening = _ForcedOpening(forced)
    rows = model.generate(
        **inputs,
        logits_processor=LogitsProcessorList([opening]),
        max_new_tokens=len(forced) + NEW_TOKENS,
        do_sample=False,
        num_beams=1,
    )
    runtime.finite(opening.peaks)
    # No two of the names begin with the same token, so one step tells them apart.
    first_tokens = [tokenizer.encode(f" {language}", add_special_tokens=False)[0] for language in NAMES.values()]
    chances = runtime.finite(opening.first_scores.double().softmax(dim=-1)[:, first_tokens]).round(6).tolist()
    return [
        Transcript(
            tokenizer.decode(row, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip(),
            [],
            dict(sorted(zip(NAMES, own, strict=True), key=lambda pair: -pair[1])[:TOP_LANGUAGES]),
        )
        for row, own in zip(rows[:, inputs["input_ids"].shape[1] + len(forced) :].tolist(), chances, strict=True)
    ]
