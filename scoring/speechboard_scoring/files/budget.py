"""What all the files of one upload may hold together. Readers spend from it before they do the work."""

from collections import Counter
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable

_LEAVE_OUT = Message("Leave out what is not to be scored.")
_AS_CSV = Message("Save the table as CSV.")
_REPEATS = Message("Look for output that repeats itself.")


class Unit(Enum):
    """A unit's value is its name in a finding, and the fix for having too many."""

    FILES = Message("files"), _LEAVE_OUT
    BYTES = Message("bytes of text and tables"), _LEAVE_OUT
    LINES = Message("lines"), _LEAVE_OUT
    ROWS = Message("rows"), _REPEATS
    CELLS = Message("cells and JSON values"), _LEAVE_OUT
    WORKBOOKS = Message("workbooks"), _AS_CSV
    ELEMENTS = Message("XML elements in workbooks"), _AS_CSV
    CHARACTERS = Message("characters to score"), _REPEATS
    WORDS = Message("words to score"), _REPEATS
    SPEAKERS = Message("speakers over all sessions"), Message("Give each person one name for the session.")
    SECONDS = Message("seconds of audio"), _REPEATS
    SAMPLES = Message("samples of audio"), Message("Save the clips in mono, at 48 kHz or less.")
    PIECES = Message("joined pieces of audio"), Message("Save each clip again as one piece.")
    HEADERS = Message("headers and tags in audio files"), Message("Save the clips again as WAV or FLAC.")


Limits = Mapping[Unit, int]


class Budget:
    """A unit that has no limit is free, as all are in a reference."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits or {}
        self._spent: Counter[Unit] = Counter()
        self._by_path: Counter[tuple[Unit, Path]] = Counter()

    def has_limit(self, unit: Unit) -> bool:
        return unit in self._limits

    def spend(self, unit: Unit, amount: int, file: str | None, line: int | None = None) -> None:
        if unit not in self._limits:
            return
        self._spent[unit] += amount
        if self._spent[unit] > self._limits[unit]:
            noun, fix = unit.value
            message = Message(
                "The upload has too many {noun}: at least {found:,}, where this test set allows {limit:,}. {fix}",
                noun=noun,
                found=self._spent[unit],
                limit=self._limits[unit],
                fix=fix,
            )
            raise Unreadable(message, file, line, code="upload-limit")

    def spend_once(self, unit: Unit, amount: int, file: str, path: Path) -> None:
        """Spends a whole file's amount, which counts once however often the file is read."""
        if unit in self._limits and (more := amount - self._by_path[unit, path]) > 0:
            self._by_path[unit, path] = amount
            self.spend(unit, more, file)
