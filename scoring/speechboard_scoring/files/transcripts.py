"""STM and SegLST, each read into the same fields, still as text."""

import re
from collections.abc import Iterator, Sequence

from speechboard_scoring.files.file import File, pick_files
from speechboard_scoring.files.seglst import read_seglst
from speechboard_scoring.files.segment import Segment
from speechboard_scoring.files.stm import read_stm
from speechboard_scoring.findings import Findings

_JSON_SUFFIXES = (".json", ".jsonl")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')


def read_segments(files: Sequence[File], findings: Findings) -> Iterator[Segment]:
    for file in _transcripts(files, findings):
        yield from (read_seglst if _is_json(file) else read_stm)(file, findings)


def _transcripts(files: Sequence[File], findings: Findings) -> list[File]:
    picked = pick_files(files, (".stm", *_JSON_SUFFIXES))
    stm_files = [file for file in picked if file.suffix == ".stm"]
    if not stm_files:
        return picked
    # JSON beside STM is mostly a second copy, or the results that MeetEval writes next to its input.
    for file in picked:
        if file.suffix != ".stm":
            message = "This JSON file is not read, as there are STM files. Remove it, or send one format only."
            findings.warning("json-beside-stm", message, file.name)
    return stm_files


def _is_json(file: File) -> bool:
    # Without byte order marks and NULs, the start of UTF-16 reads as ASCII too.
    head = file.head(256).translate(None, b"\x00\xef\xbb\xbf\xfe\xff")
    return file.suffix in _JSON_SUFFIXES or bool(_JSON_START.match(head))
