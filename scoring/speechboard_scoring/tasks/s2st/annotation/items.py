"""What a run keeps, drops and skips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from speechboard_scoring.audio.clips import Clip


@dataclass
class Candidate:
    id: str
    recording: str
    start: float
    clip: Clip
    labels: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Dropped:
    recording: str
    start: float | None  # It is None for a whole recording.
    end: float | None
    reason: str
    details: str = ""


@dataclass
class Outcome:
    kept: list[Candidate] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Each stage maps to the reason.

    @property
    def clips(self) -> list[Clip]:
        return [candidate.clip for candidate in self.kept]

    def drop(self, reason: str, faults: Sequence[str | None]) -> None:
        """`faults` has the details for each kept candidate that must go, and None for the others."""
        judged, self.kept = zip(self.kept, faults, strict=True), []
        for each, details in judged:
            if details is None:
                self.kept.append(each)
            else:
                self.dropped.append(
                    Dropped(each.recording, each.start, each.start + each.clip.seconds, reason, details)
                )

    def label(self, name: str, values: Sequence[Any]) -> None:
        for candidate, value in zip(self.kept, values, strict=True):
            candidate.labels[name] = value
