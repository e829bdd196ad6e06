"""NIST's STM: a line for each turn."""

import re
from collections.abc import Iterator
from functools import cache

from speechboard_scoring.files.file import File
from speechboard_scoring.files.segment import Segment
from speechboard_scoring.files.text import read_lines
from speechboard_scoring.findings import Findings, quote

STM_LAYOUT = "An STM line is: session channel speaker begin end words."
_LABEL = re.compile(r"<\S*>(?!\S)")
_LABEL_DECLARATION = re.compile(r"\s*;;\s*LABEL\b")


def read_stm(file: File, findings: Findings) -> Iterator[Segment]:
    @cache
    def declares_labels() -> bool:
        return any(_LABEL_DECLARATION.match(line) for _, line in read_lines(file, Findings()))

    for number, line in read_lines(file, findings):
        fields = line.split(maxsplit=5)
        if not fields or fields[0].startswith(";"):
            continue
        if len(fields) < 5:
            message = f"The line {quote(line.strip())} has {len(fields)} of the 5 fields it needs. {STM_LAYOUT}"
            findings.error("short-line", message, file.name, number)
        elif fields[0] == "SPEAKER" and "<NA>" in line:
            message = f"This is RTTM, which has durations and no words. Write STM instead. {STM_LAYOUT}"
            findings.error("rttm", message, file.name, number)
        else:
            text = fields[5] if len(fields) > 5 else ""
            if text[:1] == "<" and (label := _LABEL.match(text)) and ("," in label[0] or declares_labels()):
                text = text[label.end() :]
            yield Segment(file.name, number, STM_LAYOUT, fields[0], fields[2], fields[3], fields[4], text)
