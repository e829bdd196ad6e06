"""Speech recognition by any of the back ends."""

from collections.abc import Sequence
from typing import Literal

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import qwen_asr, whisper
from speechboard_scoring.inference.loops import without_loops
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.served.settings import Host
from speechboard_scoring.inference.words import Transcript, evenly_timed

Backend = Literal["whisper", "qwen3", "server"]


def transcribe(
    clips: Sequence[Clip],
    language: str,
    model: str,
    backend: Backend,
    hooks: Hooks,
    *,
    timed: bool = False,
    half: bool = False,
    host: Host | None = None,
) -> list[Transcript]:
    """Removes loops too. Only Whisper finds word times; the words of the others are spread evenly."""
    if backend == "whisper":
        return list(map(without_loops, whisper.transcribe(clips, language, model, hooks, timed=timed, half=half)))
    if backend == "qwen3":
        texts = qwen_asr.transcribe(clips, language, model, hooks, half=half)
    else:
        texts = speech.transcribe(clips, language, model, hooks, host)
    return [
        evenly_timed(without_loops(Transcript(text, [])).text, clip.seconds)
        for text, clip in zip(texts, clips, strict=True)
    ]
