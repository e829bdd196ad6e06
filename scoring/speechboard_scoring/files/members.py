"""Which names a folder or an archive may hold, and which of them are clutter."""

import re
import unicodedata

from speechboard_scoring.files import limits
from speechboard_scoring.files.encoding import guess_legacy_encoding
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable, quote

_CLUTTER = re.compile(
    r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|read_?me([._-][a-z_-]{2,7})?(\.(md|txt|rst|pdf|docx?|html))?",
    re.IGNORECASE | re.DOTALL,
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def is_clutter(part: str) -> bool:
    """Whether one component of a path was left by a system or an editor, or is a readme."""
    return _CLUTTER.fullmatch(part) is not None


def decode_name(raw: bytes) -> str:
    """Windows writes names in its own code page, and macOS writes UTF-8 without saying so."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("gb18030" if guess_legacy_encoding(raw) == "GB18030" else "cp437")


def clean_name(name: str) -> str | None:
    """A member's path with forward slashes, or None if it is to be ignored."""
    if len(name) > limits.MAX_NAME_LENGTH:
        raise Unreadable(
            Message(
                "The path {name} is over {limit:,} characters long. Shorten it.",
                name=quote(name),
                limit=limits.MAX_NAME_LENGTH,
            ),
            code="long-path",
        )
    path = unicodedata.normalize("NFC", name).replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts:  # the root itself, which Dropbox lists as "/"
        return None
    if _ABSOLUTE.match(path) or ".." in parts:
        raise Unreadable(
            Message(
                "The path {name} leaves the archive. Pack it again from inside the files' folder.", name=quote(name)
            ),
            code="unsafe-path",
        )
    if path.endswith("/") or any(map(is_clutter, parts)):
        return None
    return "/".join(parts)


def check_count(members: int) -> None:
    if members > limits.MAX_MEMBERS:
        raise Unreadable(
            Message(
                "There are over {limit:,} files and folders. Leave out those not to be scored.",
                limit=limits.MAX_MEMBERS,
            ),
            code="too-many-files",
        )


def not_a_file(name: str) -> Unreadable:
    return Unreadable(
        Message("{name} is a link or a special file. Put a copy of the file itself in its place.", name=quote(name)),
        name,
        code="not-a-file",
    )
