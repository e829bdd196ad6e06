"""Times as they are written in a file."""

import re
from collections.abc import Sequence
from decimal import Decimal

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote

# This is large enough that milliseconds draw their own warning, and small enough for exact sums of microseconds.
MAX_SECONDS = 100_000_000
# This allows for a float's noise, such as 5.551115123125783e-17.
MAX_DIGITS = 40

BEGIN, END, DURATION = Message("begin time"), Message("end time"), Message("duration")
_TURN = Message("turn")

_PLAIN = r"[0-9]{1,8}(?:\.[0-9]{1,20})?"  # A time of this shape is within both limits.
_ALL_PLAIN = re.compile(f"(?:{_PLAIN},)*+")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?(?P<exponent>[0-9]+))?")


Span = tuple[Decimal, Decimal]


class BadTime(ValueError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def are_plain(times: Sequence[str]) -> bool:
    """Returns whether all are surely valid. One search over many is much quicker than `parse_seconds` on each."""
    joined = ",".join([*times, ""])
    return joined.count(",") == len(times) and _ALL_PLAIN.fullmatch(joined) is not None


def parse_span(begin: str, end: str, layout: str, noun: str = _TURN) -> Span:
    """`layout` tells where the format keeps its times, since a word in their place means a shifted field."""
    span = parse_seconds(begin, BEGIN, layout), parse_seconds(end, END, layout)
    if span[1] < span[0]:
        message = Message(
            "The {noun} ends at {end}, before it begins at {begin}. Give its end time, not its duration.",
            noun=noun,
            end=end,
            begin=begin,
        )
        raise BadTime("end-before-begin", message)
    return span


def parse_seconds(text: str, role: str, layout: str) -> Decimal:
    number = _NUMBER.fullmatch(text)
    if number is None:
        message = Message(
            "The {role} {text} is not a number. Write seconds with a point, as in 12.34. {layout}",
            role=role,
            text=quote(text),
            layout=layout,
        )
        raise BadTime("not-a-time", message)
    if len(text) > MAX_DIGITS or int(number["exponent"] or 0) > MAX_DIGITS:
        message = Message(
            "The {role} {text} has over {limit} digits when written out. Give seconds, rounded as in 12.34.",
            role=role,
            text=quote(text),
            limit=MAX_DIGITS,
        )
        raise BadTime("time-digits", message)
    seconds = Decimal(text)
    if seconds < 0:
        message = Message(
            "The {role} {text} is negative. Count seconds from the start of the recording.", role=role, text=quote(text)
        )
        raise BadTime("time-range", message)
    if seconds >= MAX_SECONDS:
        message = Message(
            "The {role} {text} is not below the limit of {limit:,}. Count seconds from the start of the recording.",
            role=role,
            text=quote(text),
            limit=MAX_SECONDS,
        )
        raise BadTime("time-range", message)
    return seconds
