"""Formats that are often sent in place of a transcript, so that a refusal can name them."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import refuse_fence
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Unreadable

SUFFIXES = (".ctm", ".rttm", ".srt", ".vtt", ".xml", ".sgm")
_HEAD_LINES = 50

Lines = Iterator[tuple[int, str]]

# Each format has a pattern for its first lines, and a sentence on what it lacks.
_FORMATS = {
    "RTTM": (r"(SPEAKER|SPKR-INFO)\s.*<NA>", Message("This is RTTM, which has durations and no words.")),
    "CTM": (
        r"\S+\s+\S+\s+\d+\.\d+\s+\d*\.\d+\s+(?![-\d.])\S+([ \t]+[\d.eE+-]+([ \t]+\S+){0,2})?$",
        Message("This is CTM, which has a line for each word and no speakers."),
    ),
    "SRT": (r"(\d+\n)?\d+:\d\d:\d\d,\d+ *-->", Message("This is SRT, a format of subtitles with no speakers.")),
    "XML": (
        r"(?i:<\?xml\b|<!doctype\b|<(mteval|dataset|srcset|refset|tstset|doc|seg)( [^<>]*=[^<>]*)?>)",
        Message("This is XML or SGML, whose tags would be scored as text."),
    ),
    "recogs": (
        r"(\S+:\s+)?(ref|hyp)=\[",
        Message("This is icefall's recogs file, which has the reference and the hypothesis as Python lists."),
    ),
    "WebVTT": (r"WEBVTT\b", Message("This is WebVTT, a format of subtitles.")),
}


def refuse_other_format(file: File, lines: Lines, instead: str) -> Lines:
    """Gives the lines back, if their first ones are in none of these formats."""
    refuse_fence(file)
    head = list(islice(lines, _HEAD_LINES))
    data = [(number, line[:1000].strip()) for number, line in head if not line.lstrip().startswith(";")]
    for name, (start, lack) in _FORMATS.items():
        # One line of ordinary text can look like CTM.
        is_alone = name == "CTM" and 2 * sum(bool(re.match(start, line)) for _, line in data) <= len(data)
        if not is_alone and re.match(start, "\n".join(line for _, line in data[:2]), re.MULTILINE):
            raise Unreadable(sentences(lack, instead), file.name, data[0][0], code="other-format")
    return chain(head, lines)
