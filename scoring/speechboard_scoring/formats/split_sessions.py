"""A session may be spread over several files, by time or by speaker. Two versions of it must not be added together."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter

from speechboard_scoring.formats.segment import SpeakerTurn
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

# Two people in a conversation talk at once for less than this share of the time.
_MAX_SHARED_SPEECH = 0.4


def report_doubled(turns: Iterable[SpeakerTurn], findings: Findings) -> bool:
    """Takes the turns of one session. If two files cover the same stretch of it, reports that and returns True."""
    by_file: dict[str, list[SpeakerTurn]] = {}
    for turn in sorted(turns, key=attrgetter("begin")):
        by_file.setdefault(turn.file, []).append(turn)
    parts = list(by_file.values())
    series = [parts]
    if all(len({turn.speaker for turn in part}) == 1 for part in parts) and not _talk_together(parts):
        by_speaker: dict[str, list[list[SpeakerTurn]]] = {}
        for part in parts:
            by_speaker.setdefault(part[0].speaker, []).append(part)
        series = list(by_speaker.values())
    for one, other in (pair for own in series for pair in pairwise(own) if _overlap(*pair)):
        first, second = sorted([one[0], other[0]])
        message = Message(
            "The files {first} and {second} both cover the same time of the session {session}, and would be added "
            "together. Keep one of them, or join them into one file if both belong to one output.",
            first=quote(first.file),
            second=quote(second.file),
            session=quote(first.session),
        )
        findings.error("session-in-two-files", message, second.file, second.line, quote(first.session))
        return True
    return False


def _overlap(earlier: Sequence[SpeakerTurn], later: Sequence[SpeakerTurn]) -> bool:
    """Where a recording was cut in two, only the last turns of one file may reach into the other."""
    ends = [max(turn.end for turn in part) for part in (earlier, later)]
    shorter = min(ends[0] - earlier[0].begin, ends[1] - later[0].begin)
    return later[0].begin < earlier[-1].begin or 2 * (min(ends) - later[0].begin) > shorter


def _talk_together(parts: Sequence[Sequence[SpeakerTurn]]) -> bool:
    """Tells whether two files of one speaker each are two versions of a monologue."""
    if len(parts) != 2:
        return False
    own, both = [_seconds(part) for part in parts], _seconds(sorted([*parts[0], *parts[1]], key=attrgetter("begin")))
    return sum(own) - both > _MAX_SHARED_SPEECH * max(own)


def _seconds(turns: Sequence[SpeakerTurn]) -> float:
    """Returns the time that turns cover, given in the order of their begins."""
    total = reached = 0.0
    for turn in turns:
        total += max(turn.end - max(turn.begin, reached), 0)
        reached = max(reached, turn.end)
    return total
