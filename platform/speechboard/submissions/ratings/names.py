"""Names that tell nothing of a clip's system or item, or of who a listener is."""

import base64
import hmac
import re
import unicodedata
from urllib.parse import unquote

_NAME = re.compile(r"(?<![a-z0-9])c[a-z2-7]{12}(?![a-z0-9])")


def clip_name(secret: str, submission: int, item: str) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return "c" + _code(secret, f"clip/{submission}/{item}")


def item_name(secret: str, item: str) -> str:
    return "i" + _code(secret, f"item/{item}")


def listener_code(secret: str, listener: str) -> str:
    """One listener's id may be typed in another case, or saved with its accents decomposed.

    >>> listener_code("secret", "ZOË") == listener_code("secret", "zoe\\u0308")
    True
    """
    return _code(secret, f"listener/{unicodedata.normalize('NFC', listener).casefold()}")


def clip_in(cell: str) -> str:
    """Tools write a clip as its name, its file, its path or its URL.

    >>> clip_in("https://example.org/clips/cabcdefgh2345.wav?download=1")
    'cabcdefgh2345'
    """
    found = _NAME.findall(unquote(cell).lower())
    return found[-1] if found else cell


def _code(secret: str, text: str) -> str:
    digest = hmac.digest(secret.encode(), text.encode(errors="replace"), "sha256")
    return base64.b32encode(digest)[:12].decode().lower()
