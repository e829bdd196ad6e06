"""Which names a folder or an archive may hold, and which of them are clutter."""

import re
import unicodedata

from speechboard_scoring.files import limits
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable, quote

_CLUTTER = re.compile(
    r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|read_?me([._-][a-z_-]{2,7})?(\.(md|txt|rst|pdf|docx?|html))?",
    re.IGNORECASE | re.DOTALL,
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
NOT_UTF8 = re.compile("[\udc80-\udcff]")  # Python's "surrogateescape" gives these for the bytes that it cannot decode.


def is_clutter(part: str) -> bool:
    """A part of a path is clutter if a system or an editor left it, or if it is a readme."""
    return _CLUTTER.fullmatch(part) is not None


def readable_name(path: str) -> str:
    """A file's own name must be UTF-8, since it may be an id. In a folder's name, other bytes are written as %BD."""
    escaped = NOT_UTF8.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:X}", path)
    if NOT_UTF8.search(path.rpartition("/")[2]) and not any(map(is_clutter, path.split("/"))):
        message = Message(
            "The name of this file is not UTF-8, as happens in a zip made on Windows. Rename it with only English "
            "letters and digits, or pack it with a program that writes names as UTF-8."
        )
        raise Unreadable(message, escaped, code="name-encoding")
    return escaped


def clean_name(name: str) -> str | None:
    """Returns a member's path with forward slashes, or None if the member is to be ignored."""
    if len(name) > limits.MAX_NAME_LENGTH:
        message = Message(
            "The path {name} is over {limit:,} characters long. Shorten it.",
            name=quote(name),
            limit=limits.MAX_NAME_LENGTH,
        )
        raise Unreadable(message, code="long-path")
    path = unicodedata.normalize("NFC", readable_name(name)).replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts:  # Dropbox lists the root itself, as "/".
        return None
    if _ABSOLUTE.match(path) or ".." in parts:
        message = Message(
            "The path {name} leaves the archive. Pack it again from inside the files' folder.", name=quote(name)
        )
        raise Unreadable(message, code="unsafe-path")
    if path.endswith("/") or any(map(is_clutter, parts)):
        return None
    return "/".join(parts)


def check_count(members: int) -> None:
    if members > limits.MAX_MEMBERS:
        message = Message(
            "There are over {limit:,} files and folders. Leave out those not to be scored.", limit=limits.MAX_MEMBERS
        )
        raise Unreadable(message, code="too-many-files")


def not_a_file(name: str) -> Unreadable:
    message = Message(
        "{name} is a link or a special file. Put a copy of the file itself in its place.", name=quote(name)
    )
    return Unreadable(message, name, code="not-a-file")
