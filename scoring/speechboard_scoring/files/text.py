"""Lines of text, in whatever encoding and with whatever line ends they were saved."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.encoding import guess_legacy_encoding
from speechboard_scoring.files.file import File
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable

BLOCK_LENGTH = 1 << 18  # characters, and then the rest of the line

_MARK_AT_JOINT = re.compile("^\ufeff+", re.MULTILINE)  # files joined with cat have one at each
# UTF-32's mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": Message(
        "This is a workbook, or an archive inside an archive. Send the text file itself, or pack it once."
    ),
    b"\x1f\x8b": Message("This is an archive inside a folder or an archive. Unpack it first."),
    b"\xd0\xcf\x11\xe0": Message("This is an old or password-protected Office file. Save it as CSV, or as plain xlsx."),
    b"%PDF-": Message("This is a PDF file. Send the text file itself."),
}


def read_lines(file: File, findings: Findings) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, without its line end, and its number as an editor counts."""
    return lines_of(text_blocks(file, findings, line_unit=Unit.ROWS))


def lines_of(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for first, block in blocks:
        yield from [(number, line) for number, line in enumerate(block.split("\n"), first) if line.strip()]


def raw_lines(file: File, findings: Findings) -> Iterator[str]:
    """Every line, with its line end as LF."""
    for _, block in text_blocks(file, findings):
        *ended, last = block.split("\n")
        yield from [line + "\n" for line in ended]
        if last:
            yield last


def text_blocks(
    file: File, findings: Findings, room: int = 1, line_unit: Unit = Unit.LINES
) -> Iterator[tuple[int, str]]:
    """Runs of whole lines that end in LF, each with the number of its first line.

    `room` multiplies the limits of one file. `line_unit` is `ROWS` for a format in which each line is one.
    """
    encoding, lines = _examine(file, findings, room)
    file.spend_once(line_unit, lines)
    file.spend_once(Unit.LINES, lines)
    first = 1
    with file.path.open(encoding=encoding) as stream:
        while block := stream.read(BLOCK_LENGTH):
            block += stream.readline(limits.MAX_LINE_LENGTH + 1)
            if len(block) > limits.MAX_LINE_LENGTH:
                _check_lengths(file, block, first)
            if "\ufeff" in block:
                block = _MARK_AT_JOINT.sub("", block)
            yield first, block
            first += block.count("\n")


def spend_cells(file: File, marks: bytes) -> None:
    """Count cells or values by the `marks` that part them, which is far quicker than parsing them."""
    if not file.budget.has_limit(Unit.CELLS):
        return
    with file.path.open("rb") as stream:
        chunks = iter(partial(stream.read, limits.MIB), b"")
        file.spend_once(Unit.CELLS, sum(len(chunk) - len(chunk.translate(None, marks)) for chunk in chunks))


def _check_lengths(file: File, block: str, first: int) -> None:
    for number, line in enumerate(block.split("\n"), first):
        if len(line) > limits.MAX_LINE_LENGTH:
            message = Message(
                "The line is over {limit:,} characters long. Give each item its own line.", limit=limits.MAX_LINE_LENGTH
            )
            raise Unreadable(message, file.name, number, code="long-line")


def _examine(file: File, findings: Findings, room: int) -> tuple[str, int]:
    """The encoding, and the number of lines."""
    size = file.path.stat().st_size
    file.spend_once(Unit.BYTES, size)
    if size > room * limits.MAX_TEXT_BYTES:
        limit = limits.format_size(room * limits.MAX_TEXT_BYTES)
        raise Unreadable(
            Message("A text file may hold {limit} at most. Leave out what is not to be scored.", limit=limit),
            file.name,
            code="file-too-large",
        )
    head = file.head(8)
    for magic, message in _NOT_TEXT.items():
        if head.startswith(magic):
            raise Unreadable(message, file.name, code="not-a-text-file")
    marked = next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None)
    try:
        return marked or "utf-8", _scan(file, marked or "utf-8", room * limits.MAX_LINES)
    except UnicodeError:
        data = file.path.read_bytes()
    legacy = None if marked else guess_legacy_encoding(data)
    if legacy is None:
        message = Message("The text is in an unknown or mixed encoding, or is damaged. Save the file as UTF-8.")
        raise Unreadable(message, file.name, _first_bad_line(data, marked or "utf-8"), code="unknown-encoding")
    lines = _scan(file, legacy, room * limits.MAX_LINES)
    message = Message(
        "The file is not UTF-8 and was read as {legacy}. If that is not its encoding, save it as UTF-8.", legacy=legacy
    )
    findings.add(f"encoding {legacy}", Finding("warning", message, file.name, code="legacy-encoding"))
    return legacy, lines


def _scan(file: File, encoding: str, most_lines: int) -> int:
    """Count the lines. All are decoded, so that no fault turns up after some have been handed out."""
    lines = 0
    with file.path.open(encoding=encoding) as stream:
        while chunk := stream.read(limits.MIB):
            if "\0" in chunk:
                message = Message("The file is binary, or UTF-16 without a byte order mark. Save it as UTF-8 text.")
                raise Unreadable(
                    message, file.name, lines + chunk.count("\n", 0, chunk.index("\0")) + 1, code="binary-file"
                )
            lines += chunk.count("\n")
            if lines > most_lines:
                message = Message(
                    "The file has over {most_lines:,} lines. Leave out what is not to be scored.", most_lines=most_lines
                )
                raise Unreadable(message, file.name, code="too-many-lines")
    return lines


def _first_bad_line(data: bytes, encoding: str) -> int | None:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, errors="replace")
        return before.count("\n") + before.count("\r") - before.count("\r\n") + 1
    return None
