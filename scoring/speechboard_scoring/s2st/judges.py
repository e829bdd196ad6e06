"""The language model's stages: summaries of captions, and the three judges."""

import json
import statistics
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from speechboard_scoring.inference.served.chat import Chat, clean, quote
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.s2st.options import S2stOptions
from speechboard_scoring.s2st.prompting import prompt
from speechboard_scoring.task import Hooks

if TYPE_CHECKING:
    from speechboard_scoring.inference.served.connection import Connection

SUMMARY = Stage("summary", revision=1, title="Summarizing", released_as="Summarizing")
JUDGES = {
    "emotion": Stage("emotion-judge", revision=1, title="Judging emotion", released_as="Judging emotion"),
    "style": Stage("style-judge", revision=1, title="Judging style", released_as="Judging style"),
    "nv": Stage("nv-judge", revision=1, title="Judging non-verbal sounds", released_as="Judging non-verbal sounds"),
}
RUNS = 3
CAPTION_LIMIT = 6000  # characters
DESCRIPTION_LIMIT = 2000


@dataclass(frozen=True)
class Summary:
    emotion: str
    style: str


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


def summarize(captions: Sequence[str], options: S2stOptions, hooks: Hooks) -> list[Summary]:
    schema = _SummaryReply.model_json_schema()
    chat = Chat(options.models["llm"], prompt("summary", options), temperature=0, max_tokens=512, schema=schema)

    def work(connection: "Connection", data: str) -> dict[str, Any]:
        return chat.ask(connection, _messages(chat, data), _SummaryReply.read, seed=0).model_dump()

    quoted = [quote(CAPTION_LIMIT, caption=caption) for caption in captions]
    return [Summary(**row) for row in run_served_stage(hooks, SUMMARY, "llm", asdict(chat), quoted, str, work)]


def judge(
    kind: Literal["emotion", "style", "nv"], pairs: Sequence[tuple[str, str]], options: S2stOptions, hooks: Hooks
) -> list[Verdict]:
    """Each pair is the reference's description and the hypothesis's."""
    schema = _JudgeReply.model_json_schema()
    chat = Chat(options.models["llm"], prompt(kind, options), temperature=0.7, max_tokens=512, schema=schema)

    def work(connection: "Connection", data: str) -> dict[str, Any]:
        # Seeds that differ by item, or the luck of three draws would lean the whole mean one way.
        seeds = [zlib.crc32(f"{run}{data}".encode()) >> 1 for run in range(RUNS)]
        replies = [chat.ask(connection, _messages(chat, data), _JudgeReply.read, seed) for seed in seeds]
        score = combine([reply.score for reply in replies])
        return {"score": score, "reason": min(replies, key=lambda reply: abs(reply.score - score)).reason}

    quoted = [quote(DESCRIPTION_LIMIT, reference=reference, hypothesis=hypothesis) for reference, hypothesis in pairs]
    return [Verdict(**row) for row in run_served_stage(hooks, JUDGES[kind], "llm", asdict(chat), quoted, str, work)]


def combine(scores: Sequence[int]) -> float:
    """STEB's rule for three runs: the mean if they are within 1 of each other, else the median."""
    return statistics.fmean(scores) if max(scores) - min(scores) <= 1 else float(statistics.median(scores))


def _messages(chat: Chat, data: str) -> list[dict[str, Any]]:
    return [{"role": "system", "content": chat.prompt}, {"role": "user", "content": data}]
