"""From files to sessions of turns, with all that is wrong or suspicious in them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from speechboard_scoring.files import File, report_unused
from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.items import report_empty, report_missing, report_unknown
from speechboard_scoring.formats.sclite import refuse_sclite_markup
from speechboard_scoring.formats.segment import Segment, by_session, timed
from speechboard_scoring.formats.split_sessions import report_doubled
from speechboard_scoring.formats.times import Span
from speechboard_scoring.formats.transcripts import pick_transcripts, read_segments
from speechboard_scoring.formats.uem import read_regions, take_uem_files
from speechboard_scoring.measures.normalizers.rules import Rule
from speechboard_scoring.measures.normalizers.style import Style
from speechboard_scoring.measures.normalizers.text_reader import TextReader, report_no_words
from speechboard_scoring.measures.turns import Sessions, Turn, count_words
from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

MAX_SPEAKERS = 20  # This is MeetEval's own limit.
MAX_SESSION_WORDS = 200_000  # This is twelve hours of Mandarin.
MAX_SESSION_TURNS = 200_000
MAX_TURNS = 2_000_000

# Speech takes 0.05 to 0.3 seconds a character, so 50 to 300 in milliseconds.
MAX_SECONDS_PER_CHARACTER = 20

_SPEAKER = attrgetter("speaker")
_turn = partial(tuple.__new__, Turn)  # This takes half the time of calling the class.


@dataclass(slots=True)
class _Session:
    first: Segment
    turns: list[Turn] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)  # Each turn has one.
    speakers: set[str] = field(default_factory=set)
    words: int = 0


class Reference(NamedTuple):
    sessions: Sessions
    regions: dict[str, list[Span]]  # This is empty without a UEM.


def read_reference(files: Sequence[File], rule: Rule, findings: Findings) -> Reference:
    files, uem_files = take_uem_files(files)
    transcripts, passed_over = pick_transcripts(files, findings)
    report_unused(files, transcripts + passed_over, findings)
    sessions = _read(transcripts, findings, None, rule, Style())
    if not uem_files:
        return Reference(sessions, {})
    extents = {
        name: (float(turns[0].begin), float(max(turn.end for turn in turns))) if turns else (0, 0)
        for name, turns in sessions.items()
    }
    return Reference(sessions, read_regions(uem_files, extents, findings))


def read_submission(
    files: Sequence[File], known: Sequence[str], rule: Rule, style: Style, findings: Findings
) -> Sessions:
    sessions = _read(pick_transcripts(files, findings)[0], findings, dict.fromkeys(known), rule, style)
    if sessions:
        missing = (name for name in known if name not in sessions)
        report_missing(
            missing, Message("session"), Message("A missing session is all deletions and all missed speech."), findings
        )
        report_no_words((turn.text for turns in sessions.values() for turn in turns), findings)
    return sessions


def _read(
    files: Sequence[File], findings: Findings, known: Collection[str] | None, rule: Rule, style: Style
) -> Sessions:
    """`known` is None for a reference."""
    sessions: dict[str, _Session] = {}
    unknown: set[str] = set()
    reader = TextReader(rule, findings, style)
    count, budget = 0, files[0].budget
    for segments in by_session(chain.from_iterable(read_segments(file, findings) for file in files)):
        first = segments[0]
        if (count := count + len(segments)) > MAX_TURNS:
            message = Message("There are over {limit:,} turns. Join the words of a turn on one line.", limit=MAX_TURNS)
            raise Unreadable(message, first.file, first.line, code="too-many-turns")
        if known is None:
            # The plain tests spare nearly every line the slower search.
            for segment in [segment for segment in segments if "_" in segment.text or "{" in segment.text]:
                refuse_sclite_markup(segment.text, segment.file, segment.line, findings)
        elif first.session not in known and first.session not in unknown:
            unknown.add(first.session)
            report_unknown(first.session, known, Message("session"), findings, first.file, first.line)
        segments, turns = _turns(segments, reader, budget, findings)
        words = count_words(turns)
        budget.spend(Unit.WORDS, words, first.file)
        if first.session not in unknown:
            _add(turns, words, segments, sessions.setdefault(first.session, _Session(first)), findings)

    if not sessions:
        report_empty(Message("turn"), findings)
    for session in sessions.values():
        if not _is_doubled(session, findings):
            _check_repeats(session, findings)
        _check_speaking_rate(session, findings)
    return {name: sorted(session.turns, key=attrgetter("begin")) for name, session in sessions.items()}


def _turns(
    segments: list[Segment], reader: TextReader, budget: Budget, findings: Findings
) -> tuple[list[Segment], list[Turn]]:
    file = segments[0].file
    segments, begins, ends = timed(segments, findings)
    texts = [segment.text for segment in segments]
    if sum(map(len, texts)) > MAX_SESSION_WORDS:
        for segment in segments:
            # Cutting the split short keeps a huge line cheap.
            if len(segment.text.split(maxsplit=MAX_SESSION_WORDS)) > MAX_SESSION_WORDS:
                raise _too_many_words(segment)
    spend_characters(texts, budget, file)
    texts = reader.read(texts, segments)
    return segments, list(map(_turn, zip(map(_SPEAKER, segments), begins, ends, texts, strict=True)))


def _add(turns: list[Turn], words: int, segments: list[Segment], session: _Session, findings: Findings) -> None:
    _check_speakers(segments, session, findings)
    session.turns += turns
    session.segments += segments
    session.words += words
    if session.words > MAX_SESSION_WORDS:
        raise _too_many_words(segments[-1])
    if len(session.turns) > MAX_SESSION_TURNS:
        raise _too_large(segments[-1], counted("{count} turn", "{count} turns", MAX_SESSION_TURNS))


def _is_doubled(session: _Session, findings: Findings) -> bool:
    if not session.segments or session.segments[0].file == session.segments[-1].file:
        return False
    pairs = zip(session.segments, session.turns, strict=True)
    return report_doubled((segment.at(turn.begin, turn.end) for segment, turn in pairs), findings)


def _check_repeats(session: _Session, findings: Findings) -> None:
    if len(set(map(attrgetter("begin", "end"), session.segments))) == len(session.segments):
        return
    seen = set()
    for turn, segment in zip(session.turns, session.segments, strict=True):
        fields = segment.speaker, segment.begin, segment.end, turn.text  # Hashing a Decimal is slow.
        if fields in seen:
            message = Message("This turn repeats an earlier one, and its words are scored again. Remove the copy.")
            findings.warning("repeated-turn", message, segment.file, segment.line)
        seen.add(fields)


def _check_speakers(segments: list[Segment], session: _Session, findings: Findings) -> None:
    speakers = session.speakers.union(map(_SPEAKER, segments))
    if len(speakers) <= MAX_SPEAKERS:
        session.speakers = speakers
        return
    for segment in segments:
        if segment.speaker not in session.speakers:
            session.speakers.add(segment.speaker)
            if len(session.speakers) == MAX_SPEAKERS + 1:
                message = Message(
                    "The session {session} has more than {limit} speakers, the most that the official scorer "
                    "takes; {speaker} is one too many. Give each person one name for the whole session.",
                    session=quote(segment.session),
                    limit=MAX_SPEAKERS,
                    speaker=quote(segment.speaker),
                )
                findings.error("too-many-speakers", message, segment.file, segment.line, quote(segment.session))


def _too_many_words(segment: Segment) -> Unreadable:
    return _too_large(segment, counted("{count} word", "{count} words", MAX_SESSION_WORDS))


def _too_large(segment: Segment, limit: str) -> Unreadable:
    message = Message(
        "The session {session} has over {limit}, which is the limit. "
        "Look for output that repeats itself, or for several recordings under one id.",
        session=quote(segment.session),
        limit=limit,
    )
    return Unreadable(message, segment.file, segment.line, code="session-too-large")


def _check_speaking_rate(session: _Session, findings: Findings) -> None:
    spoken = [turn for turn in session.turns if turn.text]
    if not spoken:
        return
    _, begins, ends, texts = zip(*spoken, strict=True)
    spaces = session.words - len(spoken)
    characters, seconds = sum(map(len, texts)) - spaces, sum(ends) - sum(begins)
    if seconds > characters * MAX_SECONDS_PER_CHARACTER:
        first = session.first
        message = Message(
            "The times of {session} look like milliseconds: a character takes {seconds:,.0f} seconds. "
            "They are scored as seconds, so few words will match. Divide them by 1000.",
            session=quote(first.session),
            seconds=seconds / characters,
        )
        findings.warning("milliseconds", message, first.file, first.line, quote(first.session))
