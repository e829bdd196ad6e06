"""Tables and JSON with a text for each id, as the tasks that compare texts read them."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import Field

from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Record
from speechboard_scoring.files.records import RECORD_SUFFIXES, read_records
from speechboard_scoring.files.tables import report_unnamed_header
from speechboard_scoring.files.text import text_blocks
from speechboard_scoring.files.workbooks import is_workbook
from speechboard_scoring.formats.answer_columns import ANSWER, Row, sent_answers
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.messages.phrases import any_quoted

# Aligning two unrelated texts takes a time that grows with the square of their length.
MaxCharacters = Annotated[
    int,
    Field(gt=0, le=500_000, description=Message("The length that one text may have. It moves no score.")),
]
DEFAULT_MAX_CHARACTERS = 200_000  # This many are three and a half hours of English.
PATH_COLUMN = "audio_filepath"  # A manifest that has no id has this.

_MAX_PATH_PARTS = 10
_OWN_COLUMNS = ("prediction", "pred_text", "hypothesis")
# Any other column beside `text` may be named after the model that filled it.
_NO_ANSWER = re.compile(
    rf"|{ANSWER}|text|source|talk|session|speaker|language|lang|dataset|split|duration|offset|start|begin|end|confidence|score"
    r"|(.*_)?(id|path|filepath|file|time)|audio|wav"
)
_RECORDS_START = re.compile(
    rb'PK\x03\x04|\s*(\[\s*)?\{\s*"|(?i:(\w*_)?(id|talk)[,;\t] *(text|prediction|pred_text|hypothesis)[,;\t\r\n])'
)
_NEEDLESS_QUOTES = re.compile(r'^[^"\t\n]*\t(?:[^\n]*\t)?"[^"\t\n]++"(?![^\t\n])', re.MULTILINE)


def holds_records(file: File) -> bool:
    return file.suffix in RECORD_SUFFIXES or _RECORDS_START.match(file.ascii_head()) is not None


def reference_records(file: File, id_columns: Sequence[str], findings: Findings) -> Iterator[Record]:
    """A table needs its header here: nothing could tell an unknown one from an item."""
    _check_quotes(file, findings)
    for record in read_records(file, {"id": id_columns, "text": ("text",)}, findings):
        if _is_text(record, "text", findings):
            yield record


def submitted_texts(file: File, id_columns: Sequence[str], known: Container[str], findings: Findings) -> list[Row]:
    def records() -> Iterator[Record]:
        for record in read_records(file, {"id": id_columns, ANSWER: (*_OWN_COLUMNS, "text")}, findings, pairs=True):
            if record.may_be_header and record.text("id") not in known and record.text("id") not in findings.withdrawn:
                report_unnamed_header(record, (id_columns[0], _OWN_COLUMNS[0]), findings)
            elif _is_text(record, ANSWER, findings):
                if record.get(PATH_COLUMN) == record.get("id") and record.text("id") not in known:
                    record.fields["id"] = _id_in_path(record.text("id"), known)
                yield record

    _check_quotes(file, findings)
    return sent_answers(records(), _OWN_COLUMNS, "text", lambda record: _report_other_columns(record, findings))


def check_length(text: str, limit: int, file: str, line: int) -> None:
    if len(text) > limit:
        message = Message(
            "The text has over {limit:,} characters, which the option max_characters allows. "
            "Look for output that repeats itself.",
            limit=limit,
        )
        raise Unreadable(message, file, line, code="long-text")


def with_first_length_limit(values: dict[str, Any], version: int) -> dict[str, Any]:
    """The first version of a task had no `max_characters`, and its setups must still take what they took."""
    return {"max_characters": 500_000} | values if version < 2 else values


def _id_in_path(path: str, known: Container[str]) -> str:
    """A team's manifest has the paths of its own machine, and these end in the id, with or without a suffix."""
    parts = path.replace("\\", "/").split("/")[-_MAX_PATH_PARTS:]
    ends = ("/".join(parts[first:]) for first in range(len(parts)))
    names = (name for end in ends for name in (end, end.removesuffix(PurePosixPath(end).suffix)))
    return next((name for name in names if name in known), path)


def _check_quotes(file: File, findings: Findings) -> None:
    """Programs that write tab-separated text seldom quote, so these marks are likely to be a quotation's."""
    if is_workbook(file) or b"\t" not in file.ascii_head() or file.ascii_head().lstrip()[:1] in b"[{":
        return
    for first, block in text_blocks(file):
        if found := _NEEDLESS_QUOTES.search(block):
            message = Message(
                "The double quotes around a whole cell are dropped. If they belong to the text, use JSON Lines."
            )
            findings.warning("quoted-cell", message, file.name, first + block.count("\n", 0, found.start()))
            return


def _is_text(record: Record, name: str, findings: Findings) -> bool:
    if isinstance(record.get(name), str | None):
        return True
    message = Message(
        "The text of {item} is {value}. Write it as one string.",
        item=quote(record.text("id")),
        value=quote(record.text(name)),
    )
    findings.error("not-text", message, record.file, record.line)
    return False


def _report_other_columns(record: Record, findings: Findings) -> None:
    if others := _like_answers(tuple(record.fields)):
        message = Message(
            'The column "text" is scored. If your output is in {others}, name that column "prediction".', others=others
        )
        findings.warning("text-may-be-reference", message, record.file, record.line)


@lru_cache(maxsize=16)
def _like_answers(columns: tuple[str, ...]) -> str:
    return any_quoted(name for name in columns[:20] if not _NO_ANSWER.fullmatch(name))
