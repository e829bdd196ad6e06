"""Putting clips to a judge through the shared cache, and counting what that would send."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import soundfile

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.pieces import BadAudio
from speechboard_scoring.audio.sample import SAMPLE_CLIP, SAMPLE_SENTENCE
from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.served.chat import Chat, Sampling
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.refusals import unless_refused
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.stance.clip_folder import Item
from speechboard_scoring.tasks.stance.dimensions import Dimension
from speechboard_scoring.tasks.stance.judging import prompts
from speechboard_scoring.tasks.stance.judging.judges import Judge
from speechboard_scoring.tasks.stance.judging.prompts import ORDERS, SCHEMA, Part

STAGE = Stage("stance-judge", revision=1, title="Judging", keeps_refusals=False)

T = TypeVar("T")


@dataclass
class Plan:
    """What is not in the cache yet."""

    requests: int = 0
    seconds: float = 0  # The requests hold this much audio.
    too_long: int = 0  # In this many requests, the judge would not hear all of a recording.
    transcriptions: int = 0
    transcribed_seconds: float = 0


class _Request(NamedTuple):
    item: Item
    prompt: list[Part]

    def identity(self) -> tuple[object, ...]:
        return tuple(part if isinstance(part, str) else tuple(clip.sha256 for clip in part) for part in self.prompt)


def read_clips(items: Sequence[Item], files: Mapping[str, Path], hooks: Hooks) -> dict[str, Clip]:
    names, clips, findings = list(dict.fromkeys(name for item in items for name in item.paths)), {}, Findings()
    for done, name in enumerate(names, 1):
        try:
            with files[name].open("rb") as file:  # Given a name, soundfile would go by its suffix.
                clips[name] = Clip(files[name], file_sha256(files[name]), soundfile.info(file).duration)
        except soundfile.SoundFileError:
            findings.error("not-audio", Message("This is not audio. Cut or fetch the clips again."), name)
        hooks.progress("Reading clips", done, len(names))
    findings.raise_errors(Message("Some clips cannot be read."))
    return clips


@dataclass(frozen=True)
class JudgeClient:
    judge: Judge
    dimensions: Mapping[str, Dimension]
    clips: Mapping[str, Clip]  # The keys are the paths in the items.

    @property
    def chat(self) -> Chat:
        sampling = Sampling(max_tokens=self.judge.max_tokens, temperature=0)
        schema = SCHEMA if self.judge.takes_schema else None
        return Chat(self.judge.model, "", sampling, schema, self.judge.extra, is_neutral=self.judge.host is None)

    def replies(self, items: Sequence[Item], title: str, hooks: Hooks) -> list[list[str | None]]:
        """Returns, for each item, the replies in the two orders. One is None if a server has refused the clip."""
        names = [name for item in items for name in item.paths] if self.judge.hears == "asr" else []
        try:
            texts = dict(zip(names, self._transcribe(names, hooks), strict=True))
        except BadAudio as fault:
            raise UsageError(fault.about(f"A clip of {items[0].dimension}")) from None
        replies = iter(self._ask(self._requests(items, texts), title, hooks))
        return [[next(replies) if _is_heard(item, texts) else None for _ in ORDERS] for item in items]

    def plan(self, items: Sequence[Item], hooks: Hooks) -> Plan:
        """Where a transcript is still to be made, its requests are taken to be new."""
        plan, new_clips = Plan(), {}
        texts: dict[str, str | None] = {}
        for name in self.clips if self.judge.hears == "asr" else ():
            if found := _remembered(partial(self._transcribe, [name]), hooks):
                texts[name] = found[0]
            else:
                texts[name] = self.clips[name].sha256  # The hash stands for the text, so that equal clips count once.
                new_clips[self.clips[name].sha256] = self.clips[name].seconds
        plan.transcriptions, plan.transcribed_seconds = len(new_clips), sum(new_clips.values())
        for request in {each.identity(): each for each in self._requests(items, texts)}.values():
            if _remembered(partial(self._ask, [request], ""), hooks) is None:
                lengths = [prompts.seconds_of(part) for part in request.prompt if not isinstance(part, str)]
                plan.requests += 1
                plan.seconds += sum(lengths)
                plan.too_long += max(lengths, default=0) > (self.judge.max_seconds or float("inf"))
        return plan

    def _transcribe(self, names: Sequence[str], hooks: Hooks) -> list[str | None]:
        if not names:
            return []
        found = self.judge.recognizer.transcribe([self.clips[name] for name in names], self.judge.language, hooks)
        return [transcript.text if transcript else None for transcript in found]

    def _requests(self, items: Sequence[Item], texts: Mapping[str, str | None]) -> list[_Request]:
        heard = [item for item in items if _is_heard(item, texts)]
        return [_Request(item, self._prompt(item, order, texts)) for item in heard for order in ORDERS]

    def _control(self, item: Item) -> list[Part]:
        """Returns the item's prompt with sample speech in place of its recordings."""
        dimension, position, count = self.dimensions[item.dimension], item.target_position, len(item.paths)
        if self.judge.hears == "audio":
            return prompts.audio_prompt(dimension, 0, [SAMPLE_CLIP] * count, position, self.judge.joins_audio)
        return prompts.text_prompt(dimension, 0, [SAMPLE_SENTENCE] * count, position)

    def _prompt(self, item: Item, order: int, texts: Mapping[str, str | None]) -> list[Part]:
        dimension, position = self.dimensions[item.dimension], item.target_position
        if self.judge.hears == "audio":
            clips = [self.clips[name] for name in item.paths]
            return prompts.audio_prompt(dimension, order, clips, position, self.judge.joins_audio)
        if self.judge.hears == "asr":
            return prompts.text_prompt(dimension, order, [texts[name] or "" for name in item.paths], position)
        own = [text for text in (item.transcript, item.context_transcript) if text is not None]
        if len(own) != len(item.paths):
            raise UsageError(f"The clip {quote(item.audio)} came with no transcript. Name a recognizer with --asr.")
        return prompts.text_prompt(dimension, order, own, position)

    def _ask(self, requests: Sequence[_Request], title: str, hooks: Hooks) -> list[str | None]:
        chat = self.chat

        def work(connection: Connection, request: _Request) -> str | None:
            clip = quote(request.item.audio)
            try:
                return unless_refused(
                    connection,
                    lambda: chat.ask_once(connection, prompts.messages(request.prompt)),
                    lambda: chat.ask_once(connection, prompts.messages(self._control(request.item))),
                )
            except BadAudio as fault:
                raise UsageError(
                    fault.about(f"The clip {clip}{' or its context' if request.item.context_audio else ''}")
                ) from None

        stage = replace(STAGE, title=title)
        return run_served_stage(hooks, stage, "judge", chat.recipe, requests, _Request.identity, work, self.judge.host)


def _is_heard(item: Item, texts: Mapping[str, str | None]) -> bool:
    return all(texts.get(name, "") is not None for name in item.paths)


class _NotRemembered(Exception):
    pass


class _OnlyRecalling(Hooks):
    """A stage reports its progress before it computes anything, and is stopped there."""

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        return self._hooks.recall(keys)

    def progress(self, stage: str, done: int, total: int) -> None:
        raise _NotRemembered


def _remembered(stage: Callable[[Hooks], T], hooks: Hooks) -> T | None:
    try:
        return stage(_OnlyRecalling(hooks))
    except _NotRemembered:
        return None
