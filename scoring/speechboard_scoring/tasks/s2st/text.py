"""STEB's rule for which part of a system's output is the translation."""

import re

_TRANSLATION = re.compile(r"translation\swith\ssound\sevents:\s*([^\r\n]*)", re.IGNORECASE)


def translation_in(text: str) -> str:
    """A system that writes a transcript or a description too marks where its translation begins."""
    marked = _TRANSLATION.search(text)
    return (marked[1] if marked else text).strip()
