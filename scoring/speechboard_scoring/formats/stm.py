"""NIST's STM: a line for each turn."""

import re
from collections.abc import Iterator
from functools import cache

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import read_lines
from speechboard_scoring.formats.other_formats import refuse_other_format
from speechboard_scoring.formats.segment import Segment
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

STM_LAYOUT = Message("An STM line is: session channel speaker begin end words.")
_LABEL = re.compile(r"<\S*>(?!\S)")
_LABEL_DECLARATION = re.compile(r"\s*;;\s*LABEL\b")
_SCORE_COLUMN = re.compile(r"\t(-?[0-9]++\.[0-9]++)\s*+$")
_MAX_TURN_SECONDS = 600
_TIME = re.compile(r"[0-9]{1,8}(\.[0-9]{1,20})?(?!\S)")


def read_stm(file: File, findings: Findings) -> Iterator[Segment]:
    @cache
    def declares_labels() -> bool:
        return any(_LABEL_DECLARATION.match(line) for _, line in read_lines(file, Findings()))

    instead = Message("Write STM instead. {layout}", layout=STM_LAYOUT)
    # This holds each speaker's lines that look shifted, or None once one does not.
    shifted: dict[str, list[tuple[int, list[str]]] | None] = {}
    for number, line in refuse_other_format(file, read_lines(file, findings), instead):
        fields = line.split(None, 5)
        if fields[0][0] == ";":
            continue
        if len(fields) < 5:
            message = Message(
                "The line {line} has {count} of the 5 fields it needs. {layout}",
                line=quote(line.strip()),
                count=len(fields),
                layout=STM_LAYOUT,
            )
            findings.error("short-line", message, file.name, number)
            continue
        if fields[0] == "SPEAKER" and "<NA>" in line:
            message = Message("This is RTTM, which has durations and no words. {fix}", fix=instead)
            findings.error("other-format", message, file.name, number)
            continue
        text = fields[5] if len(fields) > 5 else ""
        if "." in fields[3] or not _looks_shifted(fields):
            shifted[fields[2]] = None
        elif not _TIME.fullmatch(fields[3]) or float(fields[3]) > float(fields[4]):
            findings.error("spaced-speaker", _spaced_name(fields, is_scored=False), file.name, number)
            continue
        elif (suspects := shifted.setdefault(fields[2], [])) is not None and len(suspects) < 2:
            suspects.append((number, fields))
        if text[:1] == "<" and (label := _LABEL.match(text)) and ("," in label[0] or declares_labels()):
            text = text[label.end() :]
        if "\t" in text and (score := _SCORE_COLUMN.search(text)):
            message = Message(
                "{cell} stands after a tab, and is scored as words. {layout}", cell=quote(score[1]), layout=STM_LAYOUT
            )
            findings.warning("extra-column", message, file.name, number)
        yield Segment(file.name, number, STM_LAYOUT, fields[0], fields[2], fields[3], fields[4], text)
    for suspects in filter(None, shifted.values()):
        number, fields = suspects[0]
        # One turn with whole seconds may well begin with a number.
        if len(suspects) > 1 or "." in fields[4]:
            findings.warning("spaced-speaker", _spaced_name(fields, is_scored=True), file.name, number)


def _looks_shifted(fields: list[str]) -> bool:
    """A line looks shifted if its fifth field and its first word could be a begin and an end."""
    if len(fields) < 6 or not fields[3].isalnum() or not _TIME.fullmatch(fields[4]):
        return False
    end = _TIME.match(fields[5])
    return end is not None and 0 <= float(end[0]) - float(fields[4]) <= _MAX_TURN_SECONDS


def _spaced_name(fields: list[str], *, is_scored: bool) -> str:
    if fields[2] in ("0", "1"):  # That is a channel.
        return Message(
            "The session's id {name} seems to hold a space, which shifts every field after it. "
            "Write the id without one. {layout}",
            name=quote(f"{fields[0]} {fields[1]}"),
            layout=STM_LAYOUT,
        )
    name, fix = quote(f"{fields[2]} {fields[3]}"), quote(f"{fields[2]}_{fields[3]}")
    if is_scored:
        return Message(
            "The speaker's name {name} seems to hold a space, which shifts every field after it, so the turn is "
            "scored with the wrong times, and with its end time as a word. Write {fix}. {layout}",
            name=name,
            fix=fix,
            layout=STM_LAYOUT,
        )
    return Message(
        "The speaker's name {name} seems to hold a space, which shifts every field after it, so the turn cannot be "
        "read. Write {fix}. {layout}",
        name=name,
        fix=fix,
        layout=STM_LAYOUT,
    )
