"""The stages of served chat models: captions, their summaries, the three judges, and translations for a reference."""

import json
import statistics
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.served.chat import Chat, Sampling, clean, find_object, quote
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.templates import fill
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.messages import Message
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.prompting import built_in_prompt, chat_of, template
from speechboard_scoring.tasks.s2st.utterances import Languages

SUMMARY = Stage("summary", revision=1, title=Message("Summarizing"))
TRANSLATION = Stage("translation", revision=1, title=Message("Translating"))
JUDGES = {
    "emotion": Stage("emotion-judge", revision=1, title=Message("Judging emotion")),
    "style": Stage("style-judge", revision=1, title=Message("Judging style")),
    "nv": Stage("nv-judge", revision=1, title=Message("Judging non-verbal sounds")),
}
RUNS = 3
CAPTION_LIMIT = 6000  # Both limits are in characters.
DESCRIPTION_LIMIT = 2000


@dataclass(frozen=True)
class Summary:
    emotion: str
    style: str


class Case(NamedTuple):
    """What a judge compares: the reference's description and the hypothesis's."""

    reference: str
    hypothesis: str
    text: str = ""  # The source says this, and only a template can show it.


@dataclass(frozen=True)
class Verdict:
    score: float
    reason: str


# Labels are free text, because an organizer's prompt may have its own.
Label = Annotated[str, Field(max_length=120), AfterValidator(clean)]
Sentence = Annotated[str, Field(min_length=1, max_length=400), AfterValidator(clean)]


class _Reply(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", str_strip_whitespace=True)

    @classmethod
    def read(cls, text: str) -> Self:
        # vLLM's grammar for a string of bounded length lets raw tabs through, which strict JSON forbids.
        return cls.model_validate(json.loads(text, strict=False))


class _SummaryReply(_Reply):
    emotion: Sentence
    style: Sentence


class _JudgeReply(_Reply):
    # A model writes the fields in this order, so it has given its reason before it picks a score.
    reference_label: Label
    hypothesis_label: Label
    reason: Sentence
    score: int = Field(ge=1, le=5)


class _FreeReply(BaseModel):
    """No schema constrained it, so it may stand in a code fence or after a sentence."""

    @classmethod
    def read(cls, text: str) -> Self:
        return cls.model_validate(find_object(text))


class _FreeSummary(_FreeReply):
    emotion: Annotated[str, Field(min_length=1), AfterValidator(clean)]
    style: Annotated[str, Field(min_length=1), AfterValidator(clean)]


class _FreeVerdict(_FreeReply):
    score: float = Field(ge=1, le=5, strict=True)
    reason: Annotated[str, BeforeValidator(lambda value: clean(str(value or ""))[:DESCRIPTION_LIMIT])] = ""


class _TranslationReply(_Reply):
    translation: Annotated[str, Field(min_length=1, max_length=DESCRIPTION_LIMIT), AfterValidator(clean)]


def translate(texts: Sequence[str], languages: Languages, model: str, hooks: Hooks) -> list[str]:
    """Only making a reference needs this. Scoring never translates."""
    sampling = Sampling(temperature=0, max_tokens=1024)
    chat = Chat(model, built_in_prompt("translate"), sampling, _TranslationReply.model_json_schema(), is_neutral=True)

    def work(connection: Connection, message: str) -> str:
        return chat.ask(connection, _messages(chat, message), _TranslationReply.read, seed=0).translation

    messages = [quote(CAPTION_LIMIT, **{"from": languages.source, "to": languages.target}, text=text) for text in texts]
    return run_served_stage(hooks, TRANSLATION, "llm", chat.recipe, messages, str, work)


def caption(clips: Sequence[Clip], options: S2stOptions, hooks: Hooks) -> list[str | None]:
    return speech.caption(clips, chat_of("caption", options), template("caption", options), hooks)


def summarize(captions: Sequence[str], options: S2stOptions, hooks: Hooks) -> list[Summary]:
    chat, form = chat_of("summary", options, _SummaryReply.model_json_schema()), template("summary", options)
    read: Callable[[str], BaseModel] = _SummaryReply.read if chat.schema else _FreeSummary.read

    def work(connection: Connection, message: str) -> dict[str, Any]:
        return chat.ask(connection, _messages(chat, message), read, seed=0).model_dump()

    messages = [
        fill(form, CAPTION_LIMIT, caption=caption) if form else quote(CAPTION_LIMIT, caption=caption)
        for caption in captions
    ]
    return [Summary(**row) for row in run_served_stage(hooks, SUMMARY, "llm", chat.recipe, messages, str, work)]


def judge(kind: str, cases: Sequence[Case], options: S2stOptions, hooks: Hooks) -> list[Verdict]:
    chat, form = chat_of(kind, options, _JudgeReply.model_json_schema()), template(kind, options)
    read: Callable[[str], _JudgeReply | _FreeVerdict] = _JudgeReply.read if chat.schema else _FreeVerdict.read

    def work(connection: Connection, message: str) -> dict[str, Any]:
        # The seeds differ by item, or the luck of three draws would lean the whole mean one way.
        seeds = [zlib.crc32(f"{run}{message}".encode()) >> 1 for run in range(RUNS)]
        replies = [chat.ask(connection, _messages(chat, message), read, seed) for seed in seeds]
        score = combine([reply.score for reply in replies])
        return {"score": score, "reason": min(replies, key=lambda reply: abs(reply.score - score)).reason}

    messages = [_question(Case(*case), form) for case in cases]
    return [Verdict(**row) for row in run_served_stage(hooks, JUDGES[kind], "llm", chat.recipe, messages, str, work)]


def _question(case: Case, form: str | None) -> str:
    if form is None:
        return quote(DESCRIPTION_LIMIT, reference=case.reference, hypothesis=case.hypothesis)
    # A line of its own could pass for one of the template's.
    return fill(form, DESCRIPTION_LIMIT, **{name: " ".join(text.splitlines()) for name, text in case._asdict().items()})


def combine(scores: Sequence[float]) -> float:
    """Follows STEB: the mean if two of three runs agree and the third is less than 2 away, else the median."""
    is_close = len(set(scores)) <= 2 and max(scores) - min(scores) < 2
    return statistics.fmean(scores) if is_close else float(statistics.median(scores))


def _messages(chat: Chat, message: str) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": chat.prompt}] if chat.prompt else []
    return [*system, {"role": "user", "content": message}]
