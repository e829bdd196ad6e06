"""Kaldi's `text` and NIST's trn: a line for each utterance."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import read_lines
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.other_formats import refuse_other_format
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

KALDI_LAYOUT = Message("A line is: id words.")
TRN_LAYOUT = Message("A trn line is: words (id).")

_HEAD_LINES = 20
_TRN_END = re.compile(r"(?<!\S)\(\S+\)\s*$")
_STM_START = re.compile(r"\S+\s+\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s")


def read_kaldi_text(file: File, findings: Findings) -> Iterator[Row]:
    instead = Message("Write a line for each utterance instead. {layout}", layout=KALDI_LAYOUT)
    lines = refuse_other_format(file, read_lines(file, findings), instead)
    head = list(islice(lines, _HEAD_LINES))
    if head and all(_STM_START.match(line) or line.startswith(";;") for _, line in head):
        message = Message("This is STM, which has speakers and times. {fix}", fix=instead)
        raise Unreadable(message, file.name, head[0][0], code="other-format")
    endings = {found[0] for _, line in head if (found := _TRN_END.search(line[-300:]))}
    if len(endings) == len(head) > 2:
        message = Message(
            "Each line ends with an id in brackets, as in trn. Name the file so that it ends in .trn. {layout}",
            layout=KALDI_LAYOUT,
        )
        raise Unreadable(message, file.name, head[0][0], code="other-format")
    for number, line in chain(head, lines):
        fields = line.split(maxsplit=1)
        yield Row(fields[0], fields[1] if len(fields) > 1 else "", file.name, number)


def read_trn(file: File, findings: Findings) -> Iterator[Row]:
    for number, line in read_lines(file, findings):
        text, bracket, item = line.strip().rpartition("(")
        if bracket and item.endswith(")"):
            yield Row(item[:-1].strip(), text.rstrip(), file.name, number)
        else:
            message = Message("The line {line} does not end with an id. {layout}", line=quote(line), layout=TRN_LAYOUT)
            findings.error("no-trn-id", message, file.name, number)
