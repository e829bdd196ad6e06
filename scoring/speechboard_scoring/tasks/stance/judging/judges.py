"""A judge, and the six of StanceBench's paper. docs/stance-judging.md has the source of each limit."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.recognizers import Backend, Recognizer
from speechboard_scoring.inference.served import connection
from speechboard_scoring.inference.served.settings import Host

OPENAI = Host("https://api.openai.com/v1", "OPENAI_API_KEY")
GOOGLE = Host("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")


@dataclass(frozen=True)
class Judge:
    model: str
    hears: Literal["audio", "asr", "transcript"] = "audio"  # The transcript is the data's own.
    max_tokens: int = 256
    takes_schema: bool = True
    joins_audio: bool = False  # Its server takes one recording in a request.
    max_seconds: float | None = None  # Its server silently drops the rest of a recording.
    host: Host | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    asr: str = ""
    asr_backend: Backend = "whisper"
    asr_host: Host | None = None
    language: str = "en"
    retired: str = ""  # This says what became of the model at its host.

    @property
    def recognizer(self) -> Recognizer:
        return Recognizer(self.asr, self.asr_backend, host=self.asr_host, is_neutral=self.asr_host is None)

    def pinned(self) -> "Judge":
        """Returns the judge with names for the very weights that answer. A model out of reach keeps its name."""
        judge = self
        with suppress(ModelUnavailable):
            judge = replace(judge, model=connection.pin("judge", self.model, self.host))
        with suppress(ModelUnavailable):
            judge = replace(judge, asr=self.recognizer.pin()) if self.hears == "asr" else judge
        return judge


_QWEN, _GRANITE = "Qwen/Qwen2.5-Omni-7B", "ibm-granite/granite-speech-3.3-8b"

PRESETS = {
    "qwen-omni": Judge(_QWEN, max_tokens=128, max_seconds=300),
    "kimi-audio": Judge("moonshotai/Kimi-Audio-7B-Instruct", max_tokens=128, joins_audio=True, max_seconds=30),
    "gpt-audio": Judge(
        "gpt-audio-2025-08-28", max_tokens=128, takes_schema=False, host=OPENAI, extra={"modalities": ["text"]}
    ),
    "gemini-audio": Judge(
        "gemini-2.5-flash",
        max_tokens=512,  # Its thoughts count too.
        host=GOOGLE,
        extra={"extra_body": {"google": {"thinking_config": {"thinking_budget": 128}}}},
        retired="Google shut it down on 1 December 2026, and has gemini-3.5-flash-lite answer in its place.",
    ),
    "granite-speech": Judge(_GRANITE, "asr", max_tokens=128, asr=_GRANITE, asr_backend="server"),
    "qwen-transcript-ablation": Judge(
        _QWEN, "asr", max_tokens=128, asr="gpt-4o-transcribe", asr_backend="server", asr_host=OPENAI
    ),
}
