"""Praat's TextGrid: a file for each session, and a tier of intervals for each speaker."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.formats.segment import Segment
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

TEXTGRID_LAYOUT = Message("A TextGrid interval has xmin, xmax and text.")

_AGAIN = Message("Open it in Praat, and save it again as a text file.")
# AISHELL-4 and AliMeeting mark pauses and noises so, and their recipes delete the marks.
_ANNOTATION = re.compile(r"<(?:sil|space|[-%$#_])>")
# These two match both the long format and the short one.
_TIER_COUNT = re.compile(r"<exists>\s+(?:size ?= ?)?(\d{1,9})")
_TIER_SIZE = re.compile(
    r'^[ \t]*(?:intervals|points): ?size ?= ?(\d{1,9})|^"(?:Interval|Text)Tier"(?>\s*\n).*\n.*\n.*\n\s*(\d{1,9})',
    re.MULTILINE,
)
_EXPONENT = re.compile(r"(?<=xmin = |xmax = )[0-9.]{1,30}[eE][-+]?[0-9]{1,2}(?!\S)")
_BRACKET_IN_TEXT = re.compile(r"(?:(?<=item )|(?<=intervals )|(?<=points ))\[(?![0-9]*\])")
_OPENING = re.compile(r'(?:text|mark|name) ?= ?"')
_CLOSING = re.compile(r'"[^\S\n]*+$', re.MULTILINE)
_MAX_OPENINGS = 5  # Several may come before one closing quote, as a turn's own words may look like one.
_NEGATIVE_TIME = re.compile(r"^[ \t]*xmin ?= ?-[0.]*[1-9]", re.MULTILINE)


def read_textgrid(file: File, findings: Findings) -> Iterator[Segment]:
    names: Counter[str] = Counter()
    has_turns = False
    for tier in _tiers(file, "".join(raw_lines(file)) + "\n"):
        spoken = [entry for entry in tier["entries"] if _ANNOTATION.sub("", entry.label).strip()]
        if tier["class"] != "IntervalTier":
            if spoken:
                message = Message(
                    "The tier {tier} holds points, not intervals, so it is not read.", tier=quote(tier["name"])
                )
                findings.warning("point-tier", message, file.name)
            continue
        names[tier["name"]] += 1
        speaker = tier["name"] + (f" (tier {names[tier['name']]})" if names[tier["name"]] > 1 else "")
        for begin, end, text in spoken:
            has_turns = True
            words = _ANNOTATION.sub("", text).replace("\0", "[").strip()
            yield Segment(file.name, None, TEXTGRID_LAYOUT, file.stem, speaker, begin, end, words)
    if not has_turns:
        message = Message(
            "No interval has text, so the session {session} is left out. Check that this is the right file.",
            session=quote(file.stem),
        )
        findings.warning("no-intervals", message, file.name)


def _tiers(file: File, text: str) -> list[dict[str, Any]]:
    """praatio drops a time's sign and stops quietly where a file is cut, so both are checked here."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    file.spend_once(Unit.ROWS, text.count('"') // 2)  # Each interval has one quoted text.
    tier_count = _TIER_COUNT.search(text)
    if tier_count is None:
        message = Message("This is not a TextGrid with tiers. {fix}", fix=_AGAIN)
        raise Unreadable(message, file.name, code="not-a-textgrid")
    if negative := _NEGATIVE_TIME.search(text):
        message = Message("The time is negative. Count seconds from the start of the recording.")
        raise Unreadable(message, file.name, text.count("\n", 0, negative.start()) + 1, code="time-range")
    try:
        _check_quotes(text)
        tiers = parseTextgridStr(_for_praatio(text), includeEmptyIntervals=True)["tiers"]
    except (PraatioException, ValueError, LookupError, AttributeError, ArithmeticError):
        message = Message("The TextGrid is damaged or cut short. {fix}", fix=_AGAIN)
        raise Unreadable(message, file.name, code="damaged-textgrid") from None
    stated = [int(long or short) for long, short in _TIER_SIZE.findall(text)]
    found = [len(tier["entries"]) for tier in tiers]
    if len(tiers) != int(tier_count[1]) or found != stated:
        message = Message(
            "The TextGrid says that it has {stated_tiers} tiers with {stated:,} intervals and points, but holds "
            "{tiers} with {found:,}. It may be cut short. {fix}",
            stated_tiers=tier_count[1],
            stated=sum(stated),
            tiers=len(tiers),
            found=sum(found),
            fix=_AGAIN,
        )
        raise Unreadable(message, file.name, code="damaged-textgrid")
    return tiers


def _check_quotes(text: str) -> None:
    """From each text that is not closed, praatio would search all the rest."""
    if any(len(part) > 1000 and len(_OPENING.findall(part)) > _MAX_OPENINGS for part in _CLOSING.split(text)):
        raise ValueError


def _for_praatio(text: str) -> str:
    """praatio reads no exponent, though Praat writes them, and takes any `item [` for the start of a tier."""
    return _BRACKET_IN_TEXT.sub("\0", _EXPONENT.sub(lambda time: f"{Decimal(time[0]):f}", text))
