"""What sclite reads in a reference, and the scorers here do not."""

import re

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

_MARKUP = re.compile(r"(?i:IGNORE_TIME_SEGMENT_IN_SCORING)|\{[^{}/]*/[^{}]*\}")


def is_ignored(text: str) -> bool:
    """Kaldi's recipes leave out an utterance whose whole text is sclite's mark."""
    return text.strip().lower() == "ignore_time_segment_in_scoring"


def refuse_sclite_markup(text: str, file: str, line: int | None, findings: Findings) -> None:
    if markup := _MARKUP.search(text):
        if markup[0].startswith("{"):
            kind, fix = "sclite-alternatives", Message("Keep one of the alternatives.")
        else:
            kind, fix = "sclite-ignored", Message("Remove the line.")
        message = Message(
            "sclite's {markup} means nothing to the official metric, which would score it. {fix}",
            markup=quote(markup[0]),
            fix=fix,
        )
        findings.error(kind, message, file, line)
