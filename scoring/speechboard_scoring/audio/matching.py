"""Finding the file that a row names. A path is only ever compared with names, never opened."""

import posixpath
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from speechboard_scoring.files import File, Record
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

ROW_SUFFIXES = (".jsonl", ".ndjson")

# Pandas and Python write a missing value in these ways.
_NOTHING = ("", "nan", "none", "null", "false")


def filled(record: Record, name: str) -> str | None:
    text = record.text(name)
    return None if text.lower() in _NOTHING else text


@dataclass
class _Ending:
    """The files whose paths end alike, and by the next component those that share a longer ending."""

    files: list[tuple[File, list[str]]] = field(default_factory=list)
    longer: dict[str, "_Ending"] | None = None


class FileIndex:
    def __init__(self, files: Sequence[File]) -> None:
        self._root = _Ending([(file, _backwards(file.name)) for file in files])

    def matches(self, path: str) -> list[File]:
        """Returns the files that share the longest ending with the path, the file name at least. Two at most."""
        ending = self._root
        for depth, part in enumerate(_backwards(path)):
            if ending.longer is None:
                ending.longer = {}
                for file, parts in ending.files:
                    if depth < len(parts):
                        ending.longer.setdefault(parts[depth], _Ending()).files.append((file, parts))
            if part not in ending.longer:
                break
            ending = ending.longer[part]
            if len(ending.files) == 1:
                break
        return [] if ending is self._root else [file for file, _ in ending.files[:2]]

    def select(self, path: str, record: Record, findings: Findings) -> File | None:
        """Returns the one match, or None after an error."""
        found = self.matches(path)
        if len(found) == 1:
            return found[0]
        item = quote(record.text("id"))
        # The end of a long path says the most.
        shown = quote(path if len(path) < 60 else "…" + path[-58:])
        if found:
            first, second = (quote(file.name) for file in found)
            message = Message(
                "The path {shown} of {item} fits both {first} and {second}. "
                "Name more of its folders, or remove one file.",
                shown=shown,
                item=item,
                first=first,
                second=second,
            )
        else:
            message = Message(
                "The path {shown} of {item} matches no file in the folder or archive. "
                "Add the clip, or correct the path.",
                shown=shown,
                item=item,
            )
        findings.error("path-tie" if found else "path-unmatched", message, record.file, record.line, item)
        return None


def _backwards(path: str) -> list[str]:
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    stem, suffix = posixpath.splitext(parts.pop())
    return [stem + suffix.lower(), *(part for part in reversed(parts) if part not in ("", "."))]
