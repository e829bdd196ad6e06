"""Times as they are written in a file."""

import re
from decimal import Decimal

from speechboard_scoring.findings import quote

# Large enough that milliseconds draw their own warning, small enough for exact sums of microseconds.
MAX_SECONDS = 100_000_000
# Leaves room for a float's noise, such as 5.551115123125783e-17.
MAX_DIGITS = 40

_PLAIN = r"[0-9]{1,8}(?:\.[0-9]{1,20})?"  # within both limits by its shape
_PLAIN_PAIR = re.compile(f"{_PLAIN} {_PLAIN}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?(?P<exponent>[0-9]+))?")


class BadTime(ValueError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def parse_span(begin: str, end: str, layout: str) -> tuple[Decimal, Decimal]:
    """`layout` tells where the format keeps its times, since a word in their place means a shifted field."""
    if _PLAIN_PAIR.fullmatch(f"{begin} {end}"):
        span = Decimal(begin), Decimal(end)
    else:
        span = _parse(begin, "begin", layout), _parse(end, "end", layout)
    if span[1] < span[0]:
        raise BadTime(
            "end-before-begin",
            f"The turn ends at {end}, before it begins at {begin}. Give its end time, not its duration.",
        )
    return span


def _parse(text: str, role: str, layout: str) -> Decimal:
    subject = f"The {role} time {quote(text)}"
    number = _NUMBER.fullmatch(text)
    if number is None:
        raise BadTime("not-a-time", f"{subject} is not a number. Write seconds with a point, as in 12.34. {layout}")
    if len(text) > MAX_DIGITS or int(number["exponent"] or 0) > MAX_DIGITS:
        raise BadTime(
            "time-digits",
            f"{subject} has over {MAX_DIGITS} digits when written out. Give seconds, rounded as in 12.34.",
        )
    seconds = Decimal(text)
    if not 0 <= seconds < MAX_SECONDS:
        fault = "is negative" if seconds < 0 else f"is not below the limit of {MAX_SECONDS:,}"
        raise BadTime("time-range", f"{subject} {fault}. Count seconds from the start of the recording.")
    return seconds
