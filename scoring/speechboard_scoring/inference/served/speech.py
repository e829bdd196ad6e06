"""The served models that take a clip: the speech recognizer and the captioner."""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import BaseModel

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.audio.encoding import encode
from speechboard_scoring.audio.sample import sample_speech
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local.runtime import is_silent
from speechboard_scoring.inference.served.chat import Chat, clean
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.listing import served_name
from speechboard_scoring.inference.served.refusals import unless_refused
from speechboard_scoring.inference.served.settings import Host
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.messages import Message

TRANSCRIPTION = Stage("served-transcription", revision=1, title=Message("Transcribing"))
FREE_TRANSCRIPTION = Stage("served-free-transcription", revision=1, title=Message("Telling the language"))
CAPTION = Stage("caption", revision=1, title=Message("Captioning"))
MIN_SAMPLES = RATE // 10  # vLLM refuses a clip that is too short for its model's first frames.
ASR_TOKENS = 1024  # This holds for each 30 s that vLLM cuts a clip into.


class _Transcription(BaseModel):
    text: str


def transcribe(
    clips: Sequence[Clip],
    language: str | None,
    model: str,
    hooks: Hooks,
    host: Host | None = None,
    *,
    neutral: bool = False,
) -> list[str | None]:
    """Without a language, the server writes each clip in the one that it hears. A clip that it refuses gets None."""
    code = primary_language(language) if language else ""
    form = {"model": model, "language": code, "response_format": "json", "temperature": "0"}
    if "qwen3-asr" in served_name(model).lower():
        # Only vLLM takes these two fields. Its older versions take the language from the first.
        # Without the second, a transcript that loops runs to the end of the context, and times out at every try.
        form |= {"to_language": code, "max_completion_tokens": str(ASR_TOKENS)}
    form = {name: value for name, value in form.items() if value}

    def ask(connection: Connection, samples: np.ndarray) -> str:
        if is_silent(samples):
            return ""  # A recognizer invents words for silence.
        upload = {"file": ("clip.wav", _wav(samples), "audio/wav")}
        text = connection.post("/audio/transcriptions", _Transcription, form, files=upload, neutral=neutral).text
        return clean(text.rpartition("<asr_text>")[2])  # Qwen3-ASR names the language before this tag.

    stage, recipe = TRANSCRIPTION if language else FREE_TRANSCRIPTION, [form, "neutral"] if neutral else form
    return run_served_stage(hooks, stage, "asr", recipe, clips, attrgetter("sha256"), partial(_hear, ask), host)


def caption(clips: Sequence[Clip], chat: Chat, template: str | None, hooks: Hooks) -> list[str | None]:
    """Without a template, the user's message is the clip and then the prompt. A clip that is refused gets None."""
    before, _, after = template.partition("{audio}") if template else ("", "", chat.prompt)
    system = [{"role": "system", "content": chat.prompt}] if template and chat.prompt else []

    def ask(connection: Connection, samples: np.ndarray) -> str:
        parts = [*text_part(before), audio_part(samples), *text_part(after)]
        return chat.ask(connection, [*system, {"role": "user", "content": parts}], _read_caption, seed=0)

    recipe = chat.recipe | ({"template": template} if template else {})
    return run_served_stage(hooks, CAPTION, "captioner", recipe, clips, attrgetter("sha256"), partial(_hear, ask))


def _hear(ask: Callable[[Connection, np.ndarray], str], connection: Connection, clip: Clip) -> str | None:
    # The control is as long as the clip, so that a server whose context is too small costs no team a score.
    samples = clip.samples()
    return unless_refused(
        connection, lambda: ask(connection, samples), lambda: ask(connection, sample_speech(clip.seconds))
    )


def audio_part(samples: np.ndarray) -> dict[str, Any]:
    return {"type": "input_audio", "input_audio": {"data": base64.b64encode(_wav(samples)).decode(), "format": "wav"}}


def text_part(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": text}] if text else []


def _read_caption(reply: str) -> str:
    if text := clean(reply.rpartition("</think>")[2]):  # A server without a reasoning parser leaves thoughts in.
        return text
    raise ValueError("The caption is empty.")


def _wav(samples: np.ndarray) -> bytes:
    """The clip is encoded anew, so that a server never parses a team's own file."""
    return encode(np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples)))), "WAV")
