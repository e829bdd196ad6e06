"""From files to sessions of turns, with all that is wrong or suspicious in them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from speechboard_scoring.files import File
from speechboard_scoring.files.segment import Segment
from speechboard_scoring.files.times import BadTime, parse_span
from speechboard_scoring.files.transcripts import read_segments
from speechboard_scoring.findings import Findings, Unreadable, quote
from speechboard_scoring.items import report_empty, report_missing, report_unknown
from speechboard_scoring.measures.normalizers.characters import (
    first_invisible,
    first_punctuation,
    first_unsplit_word,
    is_lone_letters,
    split_characters,
)
from speechboard_scoring.measures.turns import Sessions, Turn

MAX_SPEAKERS = 20  # MeetEval's own limit
MAX_SESSION_WORDS = 200_000  # twelve hours of Mandarin
MAX_SESSION_TURNS = 200_000
MAX_TURNS = 2_000_000

# Speech takes 0.05 to 0.3 seconds a character, so 50 to 300 in milliseconds.
SLOWEST_SECONDS_PER_CHARACTER = 20

_SCLITE_MARKUP = re.compile(r"(?i:IGNORE_TIME_SEGMENT_IN_SCORING)|\{[^{}/]*/[^{}]*\}")


@dataclass
class _Session:
    first: Segment
    turns: list[Turn] = field(default_factory=list)
    seen: set[tuple[str, ...]] = field(default_factory=set)
    speakers: set[str] = field(default_factory=set)
    words: int = 0


def read_reference(files: Sequence[File], findings: Findings, *, normalize: bool) -> Sessions:
    return _read(files, findings, None, normalize)


def read_submission(files: Sequence[File], known: Sequence[str], findings: Findings, *, normalize: bool) -> Sessions:
    sessions = _read(files, findings, dict.fromkeys(known), normalize)
    if sessions:
        missing = (name for name in known if name not in sessions)
        report_missing(missing, "session", "A missing session is all deletions and all missed speech.", findings)
    return sessions


def _read(files: Sequence[File], findings: Findings, known: Collection[str] | None, normalize: bool) -> Sessions:
    """`known` is None for a reference."""
    sessions: dict[str, _Session] = {}
    unknown: set[str] = set()
    for count, segment in enumerate(read_segments(files, findings), 1):
        if count > MAX_TURNS:
            message = f"There are over {MAX_TURNS:,} turns. Join the words of a turn on one line."
            raise Unreadable(message, segment.file, segment.line)
        turn = _parse_turn(segment, findings, normalize)
        if known is None:
            _refuse_sclite_markup(segment, findings)
        elif segment.session not in known:
            if segment.session not in unknown:
                unknown.add(segment.session)
                report_unknown(segment.session, known, "session", findings, segment.file, segment.line)
            continue
        if segment.session not in sessions:
            sessions[segment.session] = _Session(segment)
        if turn is not None:
            _add(turn, sessions[segment.session], segment, findings)

    if not sessions:
        report_empty("turn", findings)
    for session in sessions.values():
        _check_speaking_rate(session, findings)
    return {name: sorted(session.turns, key=lambda turn: turn.begin) for name, session in sessions.items()}


def _parse_turn(segment: Segment, findings: Findings, normalize: bool) -> Turn | None:
    try:
        begin, end = parse_span(segment.begin, segment.end, segment.layout)
    except BadTime as fault:
        findings.error(fault.kind, str(fault), segment.file, segment.line)
        return None
    if not normalize and is_lone_letters(segment.text):  # the usual line, with nothing to tidy or to warn of
        return Turn(segment.speaker, begin, end, segment.text)
    # Cutting the split short keeps a huge line cheap; such a line is over the limit of its session.
    words = segment.text.split(maxsplit=MAX_SESSION_WORDS)
    if len(words) > MAX_SESSION_WORDS:
        raise _too_large(segment, f"{MAX_SESSION_WORDS:,} words")
    text = " ".join(words)
    if normalize:
        text = split_characters(text)
    if not is_lone_letters(text):
        _check_text(text, segment, findings)
    return Turn(segment.speaker, begin, end, text)


def _check_text(text: str, segment: Segment, findings: Findings) -> None:
    if word := first_unsplit_word(text):
        message = (
            f"{quote(word)} is scored as one word, but Chinese is scored by character. "
            "Put a space between the characters."
        )
        findings.warning("unsplit", message, segment.file, segment.line)
    if mark := first_punctuation(text):
        message = f"The punctuation {quote(mark)} is scored as a word or as part of one, and costs errors. Remove it."
        findings.warning("punctuation", message, segment.file, segment.line)
    if character := first_invisible(text):
        message = f"The invisible character U+{ord(character):04X} is scored as text, and costs errors. Remove it."
        findings.warning("invisible", message, segment.file, segment.line)


def _refuse_sclite_markup(segment: Segment, findings: Findings) -> None:
    # The plain tests spare nearly every line the slower search.
    if ("_" in segment.text or "{" in segment.text) and (markup := _SCLITE_MARKUP.search(segment.text)):
        fix = "Keep one of the alternatives" if markup[0].startswith("{") else "Remove the line"
        message = f"sclite's {quote(markup[0])} means nothing to the official metric, which would score it. {fix}."
        findings.error(f"sclite: {fix}", message, segment.file, segment.line)


def _add(turn: Turn, session: _Session, segment: Segment, findings: Findings) -> None:
    fields = turn.speaker, segment.begin, segment.end, turn.text  # hashing a Decimal is slow
    if fields in session.seen:
        message = "This turn repeats an earlier one, and its words are scored again. Remove the copy."
        findings.warning("repeated-turn", message, segment.file, segment.line)
    if turn.speaker not in session.speakers and len(session.speakers) == MAX_SPEAKERS:
        message = (
            f"The session {quote(segment.session)} has more than {MAX_SPEAKERS} speakers, the most that the official "
            f"scorer takes; {quote(turn.speaker)} is one too many. Give each person one name for the whole session."
        )
        findings.error("speakers", message, segment.file, segment.line, quote(segment.session))
    session.turns.append(turn)
    session.seen.add(fields)
    session.speakers.add(turn.speaker)
    session.words += turn.word_count
    if session.words > MAX_SESSION_WORDS:
        raise _too_large(segment, f"{MAX_SESSION_WORDS:,} words")
    if len(session.turns) > MAX_SESSION_TURNS:
        raise _too_large(segment, f"{MAX_SESSION_TURNS:,} turns")


def _too_large(segment: Segment, limit: str) -> Unreadable:
    message = (
        f"The session {quote(segment.session)} has over {limit}, which is the limit. "
        "Look for output that repeats itself, or for several recordings under one id."
    )
    return Unreadable(message, segment.file, segment.line)


def _check_speaking_rate(session: _Session, findings: Findings) -> None:
    spoken = [turn for turn in session.turns if turn.text]
    spaces = session.words - len(spoken)
    characters = sum(len(turn.text) for turn in spoken) - spaces
    seconds = sum(turn.end - turn.begin for turn in spoken)
    if seconds > characters * SLOWEST_SECONDS_PER_CHARACTER:
        first = session.first
        message = (
            f"The times of {quote(first.session)} look like milliseconds: a character takes "
            f"{seconds / characters:,.0f} seconds. They are scored as seconds, so few words will match. "
            "Divide them by 1000."
        )
        findings.warning("milliseconds", message, first.file, first.line, quote(first.session))
