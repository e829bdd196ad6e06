"""Cutting a submission's model work into parts that any worker can do."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from speechboard_scoring.audio.clips import Clip

MIN_SECONDS = 3  # A row counts for this much even without a clip, since a model may read its text.

T = TypeVar("T")


def split_by_duration(rows: Iterable[T], clip_of: Callable[[T], Clip | None], seconds: float) -> Iterator[list[T]]:
    """Yields the rows in order, in runs that each have about `seconds` of audio."""
    run: list[T] = []
    total = 0.0
    for row in rows:
        run.append(row)
        total += max(MIN_SECONDS, clip.seconds if (clip := clip_of(row)) else 0)
        if total >= seconds:
            yield run
            run, total = [], 0
    if run:
        yield run


def pack_clip(clip: Clip | None, files: dict[str, Path]) -> dict[str, Any] | None:
    """Returns the clip as JSON data, and adds its file to those of the part."""
    if clip is None:
        return None
    files[clip.sha256] = clip.path
    return {"sha256": clip.sha256, "seconds": clip.seconds}


def unpack_clip(data: Mapping[str, Any] | None, files: Mapping[str, Path]) -> Clip | None:
    return Clip(files[data["sha256"]], **data) if data else None
