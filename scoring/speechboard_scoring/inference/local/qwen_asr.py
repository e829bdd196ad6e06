"""Speech recognition, and telling the language, by Qwen3-ASR."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import qwen, runtime
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.messages import Message

R = TypeVar("R")

STAGE = Stage("qwen-asr", revision=1, title=Message("Transcribing"))
LANGUAGE_STAGE = Stage("qwen-asr-language", revision=1, title=Message("Checking the language"))
ROLE = Message("speech recognition")
NEW_TOKENS = 1024
TOP_LANGUAGES = 5


def transcribe(clips: Sequence[Clip], language: str, name: str, hooks: Hooks, *, half: bool) -> list[str]:
    """Returns the text as the model wrote it, loops included. Silence gives none."""
    code = primary_language(language)
    recognize = partial(_recognize, code=code, name=name, half=half)
    return _run(hooks, STAGE, [name, code, half, NEW_TOKENS], clips, recognize, for_silence="")


def languages(clips: Sequence[Clip], name: str, hooks: Hooks, *, half: bool) -> list[dict[str, float]]:
    """Returns the probabilities of each clip's likeliest languages, by code. Silence has none.

    They need not add up to 1: the model can also answer that it hears no speech.
    """
    identify = partial(_identify, name=name, half=half)
    return _run(hooks, LANGUAGE_STAGE, [name, half, TOP_LANGUAGES], clips, identify, for_silence={})


def _run(
    hooks: Hooks,
    stage: Stage,
    recipe: object,
    clips: Sequence[Clip],
    listen: Callable[[list[np.ndarray]], list[R]],
    for_silence: R,
) -> list[R]:
    def work(batch: Sequence[Clip]) -> list[R]:
        waves = enumerate(map(runtime.samples_of, batch))
        sounding = {index: wave for index, wave in waves if not runtime.is_silent(wave)}
        results = dict(zip(sounding, listen(list(sounding.values())), strict=True)) if sounding else {}
        return [results.get(index, for_silence) for index in range(len(batch))]

    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, R]]:
        return qwen.shortest_first(ROLE, wanted, [clip.seconds for clip in wanted], work)

    return run_stage(hooks, stage, recipe, clips, lambda clip: clip.sha256, compute)


@cache
def _load(name: str, half: bool) -> tuple[Any, Any]:
    return qwen.load(ROLE, name, "Qwen3ASRForConditionalGeneration", half)


def _language_names() -> dict[str, str]:
    from transformers.models.qwen3_asr.processing_qwen3_asr import LANGUAGE_CODE_TO_NAME

    return LANGUAGE_CODE_TO_NAME


def _inputs(waves: Sequence[np.ndarray], opening: str, model: Any, processor: Any) -> dict[str, Any]:
    """The model answers "language English<asr_text>" and then the text. `opening` is written for it."""
    messages = [{"role": "system", "content": ""}, {"role": "user", "content": [{"type": "audio", "audio": ""}]}]
    prompt = processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False) + opening
    return qwen.batch_of([processor(text=[prompt], audio=[wave]) for wave in waves], model, processor)


def _recognize(waves: Sequence[np.ndarray], code: str, name: str, half: bool) -> list[str]:
    from transformers import LogitsProcessorList

    model, processor = _load(name, half)
    if code not in _language_names():
        raise ModelUnavailable(
            Message('The {role} model does not know the language "{language}".', role=ROLE, language=code)
        )
    inputs = _inputs(waves, f"language {_language_names()[code]}<asr_text>", model, processor)
    rows = model.generate(
        **inputs,
        logits_processor=LogitsProcessorList([runtime.refuse_nan]),
        max_new_tokens=NEW_TOKENS,
        do_sample=False,
        num_beams=1,
    )
    return [
        processor.tokenizer.decode(row, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()
        for row in rows[:, inputs["input_ids"].shape[1] :]
    ]


def _identify(waves: Sequence[np.ndarray], name: str, half: bool) -> list[dict[str, float]]:
    model, processor = _load(name, half)
    # No two of the names begin with the same token, so one step tells them apart.
    first_tokens = {
        code: processor.tokenizer.encode(f" {language}", add_special_tokens=False)[0]
        for code, language in _language_names().items()
    }
    logits = model(**_inputs(waves, "language", model, processor), logits_to_keep=1, use_cache=False).logits
    results = []
    for row in runtime.finite(logits[:, -1].float().softmax(dim=-1)):
        probabilities = {code: round(float(row[token]), 6) for code, token in first_tokens.items()}
        results.append(dict(sorted(probabilities.items(), key=lambda pair: -pair[1])[:TOP_LANGUAGES]))
    return results
