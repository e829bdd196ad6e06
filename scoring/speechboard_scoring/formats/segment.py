"""What every format of transcript is read into."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby, islice
from operator import attrgetter, le
from typing import NamedTuple

from speechboard_scoring.formats.times import BadTime, are_plain, parse_span
from speechboard_scoring.messages.findings import Findings

_BATCH = 2000


class Segment(NamedTuple):
    file: str
    line: int | None
    layout: str
    session: str
    speaker: str
    begin: str
    end: str
    text: str

    @property
    def item(self) -> str:
        return self.session

    def at(self, begin: Decimal, end: Decimal) -> "SpeakerTurn":
        """Takes its times, once they are read."""
        return SpeakerTurn(self.file, self.line, self.session, self.speaker, float(begin), float(end))


class SpeakerTurn(NamedTuple):
    file: str
    line: int | None
    session: str
    speaker: str
    begin: float
    end: float


def by_session(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Yields lists of one session's segments, in the order of the file. A session may have several such lists."""
    segments = iter(segments)
    while batch := list(islice(segments, _BATCH)):
        sessions: dict[str, list[Segment]] = {}
        for session, run in groupby(batch, attrgetter("session")):
            sessions.setdefault(session, []).extend(run)
        yield from sessions.values()


def timed(segments: list[Segment], findings: Findings) -> tuple[list[Segment], list[Decimal], list[Decimal]]:
    """Returns the segments whose times are valid, with their begins and ends. Each other one is an error."""
    written = [segment.begin for segment in segments], [segment.end for segment in segments]
    if all(map(are_plain, written)):
        begins, ends = (list(map(Decimal, times)) for times in written)
        if all(map(le, begins, ends)):
            return segments, begins, ends
    valid, begins, ends = [], [], []
    for segment in segments:
        try:
            begin, end = parse_span(segment.begin, segment.end, segment.layout)
        except BadTime as fault:
            findings.error(fault.kind, str(fault), segment.file, segment.line)
        else:
            valid.append(segment)
            begins.append(begin)
            ends.append(end)
    return valid, begins, ends
