"""STM, SegLST, TextGrid and VibeVoice-ASR's JSON, each read into the same fields, still as text."""

import re
from collections.abc import Iterator, Sequence

from speechboard_scoring.files.file import File, pick_files
from speechboard_scoring.files.json_records import json_records
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.formats import other_formats
from speechboard_scoring.formats.seglst import seglst_segments
from speechboard_scoring.formats.segment import Segment
from speechboard_scoring.formats.stm import read_stm
from speechboard_scoring.formats.textgrid import read_textgrid
from speechboard_scoring.formats.vibevoice import is_vibevoice, vibevoice_segments, without_chat_marks
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings

# Where a folder holds several, the first is read. JSON beside STM is mostly a second copy, or MeetEval's results.
FORMATS = {"STM": (".stm",), "JSON": (".json", ".jsonl"), "TextGrid": (".textgrid",)}

_JSON_START = re.compile(rb'(\S*assistant\s+)?(```json)?\s*(\[\s*)?\{\s*"')
_TEXTGRID_START = re.compile(rb'\s*File type = "ooTextFile')


def pick_transcripts(
    files: Sequence[File], findings: Findings, formats: dict[str, tuple[str, ...]] = FORMATS
) -> tuple[list[File], list[File]]:
    """Returns the files to read, and those of another format, which draw a warning."""
    names = {suffix: name for name, suffixes in formats.items() for suffix in suffixes}
    has_text = any(file.suffix == ".txt" for file in files)
    picked = pick_files(files, list(names), (".txt",) if has_text else other_formats.SUFFIXES)
    first = next((name for name in formats if any(names.get(file.suffix) == name for file in picked)), None)
    passed_over = [file for file in picked if names.get(file.suffix) != first]
    for file in passed_over:
        message = Message(
            "This {kind} file is not read, as there are {first} files. Remove it, or send one format only.",
            kind=names[file.suffix],
            first=first,
        )
        findings.warning("two-formats", message, file.name)
    return [file for file in picked if names.get(file.suffix) == first], passed_over


def read_segments(file: File, findings: Findings, needs_words: bool = True) -> Iterator[Segment]:
    head = file.ascii_head()
    if file.suffix in FORMATS["TextGrid"] or _TEXTGRID_START.match(head):
        return read_textgrid(file, findings)
    if file.suffix in FORMATS["JSON"] or _JSON_START.match(head):
        return _json_segments(file, findings, needs_words)
    return read_stm(file, findings)


def _json_segments(file: File, findings: Findings, needs_words: bool) -> Iterator[Segment]:
    for record in json_records(file, without_chat_marks(raw_lines(file)), findings):
        if is_vibevoice(file, record):
            yield from vibevoice_segments(file, record, findings, needs_words)
        else:
            yield from seglst_segments(record, findings, needs_words)
