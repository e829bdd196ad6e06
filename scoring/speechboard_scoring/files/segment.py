"""What every format of transcript is read into."""

from typing import NamedTuple


class Segment(NamedTuple):
    file: str
    line: int
    layout: str
    session: str
    speaker: str
    begin: str
    end: str
    text: str
