"""What every engine counts."""

from typing import NamedTuple


class Edits(NamedTuple):
    insertions: int
    deletions: int
    substitutions: int


class WordErrors(NamedTuple):
    tcp: Edits
    cp: Edits
