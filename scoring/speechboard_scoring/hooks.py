"""What passes between scoring and whoever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class ModelUnavailable(Exception):
    """A model cannot be reached or loaded, or gave no usable reply. No score may come of that.

    Teams read the message, so it holds no address, key, path or text of the reference. Details go in its cause.
    """


class ModelMissing(ModelUnavailable):
    """This machine cannot run exactly the model that is asked for, though another may."""


class Hooks:
    """What scoring may ask of whoever runs it, from the thread that it was called on.

    These defaults show nothing and keep nothing.
    """

    def progress(self, stage: str, done: int, total: int) -> None:
        pass

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        """Returns what was remembered under any of these keys, in this run or an earlier one."""
        return {}

    def remember(self, entries: Mapping[str, Any]) -> None:
        """Keys have at most 64 characters, and values are JSON data."""


@dataclass(frozen=True)
class Part:
    """Some of a submission's model work, with all that a worker needs for it."""

    size: int  # This counts its items.
    data: Any
    files: Mapping[str, Path]
