"""The words of a clip, from the JSON file that Seamless Interaction keeps beside a recording."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from speechboard_scoring.tasks.stance.clips.activity import Span


class _Word(BaseModel):
    word: str
    start: float | None = None
    end: float | None = None


class _Segment(BaseModel):
    start: float | None = None
    end: float | None = None
    transcript: str = ""
    words: list[_Word] | None = None


class _Sidecar(BaseModel):
    segments: list[_Segment] | None = Field(None, alias="metadata:transcript")


class TimedText(NamedTuple):
    text: str
    start: float
    end: float


def read_transcript(recording: Path) -> list[TimedText] | None:
    """Returns None if there is none. Raises ValueError, in words for the user."""
    path = recording.with_suffix(".json")
    if not path.is_file():
        return None
    try:
        segments = _Sidecar.model_validate_json(path.read_text(encoding="utf-8-sig")).segments
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{path} cannot be read: {' '.join([*map(str, problem['loc']), problem['msg']])}.") from None
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{path} cannot be read as UTF-8: {error}.") from None
    if segments is None:
        return None
    texts, start, end = [], 0.0, 0.0
    for segment in segments:
        # What has no times, as numbers often have not, takes those of what came before it.
        if segment.start is not None:
            start = end = segment.start
        for word in segment.words or [_Word(word=segment.transcript, start=segment.start, end=segment.end)]:
            if word.start is not None:
                start, end = word.start, word.start if word.end is None else word.end
            texts.append(TimedText(word.word.strip(), start, end))
    return sorted(texts, key=lambda each: each.start)


def words_within(texts: Sequence[TimedText], spans: Sequence[Span]) -> str:
    heard = (each.text for each in texts if any(each.end >= span.start and each.start < span.end for span in spans))
    return " ".join(filter(None, heard))
