"""Speech recognition by any of the back ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import qwen_asr, runtime, whisper
from speechboard_scoring.inference.loops import without_loops
from speechboard_scoring.inference.served import connection, speech
from speechboard_scoring.inference.served.settings import Host
from speechboard_scoring.inference.words import Transcript, evenly_timed

Backend = Literal["whisper", "qwen3", "server"]


@dataclass(frozen=True)
class Recognizer:
    model: str
    backend: Backend
    precision: str = "float32"
    host: Host | None = None
    is_neutral: bool = False  # Otherwise a server chooses the sampling that a request leaves out.

    def pin(self) -> str:
        if self.backend == "server":
            return connection.pin("asr", self.model, self.host)
        return runtime.pin(whisper.ROLE, self.model)

    def transcribe(
        self, clips: Sequence[Clip], language: str, hooks: Hooks, *, timed: bool = False, keep_loops: bool = False
    ) -> list[Transcript | None]:
        """Only Whisper finds word times; the words of the others are spread evenly.

        A server tells no languages, and a clip that it refuses gets None.
        """
        found: Sequence[Transcript | None]
        tidy = (lambda transcript: transcript) if keep_loops else without_loops
        if self.backend == "whisper":
            found = whisper.transcribe(clips, language, self.model, hooks, timed=timed, precision=self.precision)
            return list(map(tidy, found))
        if self.backend == "qwen3":
            found = qwen_asr.transcribe(clips, language, self.model, hooks, precision=self.precision)
        else:
            texts = speech.transcribe(clips, language, self.model, hooks, self.host, neutral=self.is_neutral)
            found = [None if text is None else Transcript(text, []) for text in texts]
        return [
            each and evenly_timed(tidy(each).text, clip.seconds)._replace(languages=each.languages)
            for each, clip in zip(found, clips, strict=True)
        ]
