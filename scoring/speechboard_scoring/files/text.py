"""Lines of text in UTF-8, or in UTF-16 with a byte order mark. No other encoding is read or guessed."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable
from speechboard_scoring.messages.sizes import format_size

BLOCK_LENGTH = 1 << 18  # A block has this many characters, and then the rest of the line.

_BOM_AT_LINE_START = re.compile("^\ufeff+", re.MULTILINE)  # Files that are joined with cat keep theirs.
# Inside a quoted cell or a JSON string, a fence is a model's answer.
_FENCE = re.compile(rb'\A(?:[^"]|"[^"]*+")*?^(?=```\w*\s*$)', re.MULTILINE)
NOT_TEXT = {
    b"PK\x03\x04": Message(
        "This is a workbook, or an archive inside an archive. Send the text file itself, or pack it once."
    ),
    b"\x1f\x8b": Message("This is an archive inside a folder or an archive. Unpack it first."),
    b"\xd0\xcf\x11\xe0": Message("This is an old or password-protected Office file. Save it as CSV, or as plain xlsx."),
    b"%PDF-": Message("This is a PDF file. Send the text file itself."),
}


def encoding_of(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_lines(file: File, findings: Findings) -> Iterator[tuple[int, str]]:
    """Yields each line that is not blank, with its number. `findings` is unused, but plug-ins pass it."""
    return lines_of(text_blocks(file, line_unit=Unit.ROWS))


def lines_of(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for first, block in blocks:
        yield from [(number, line) for number, line in enumerate(block.split("\n"), first) if line.strip()]


def raw_lines(file: File) -> Iterator[str]:
    """Yields every line, with its line end as LF."""
    for _, block in text_blocks(file):
        yield from io.StringIO(block)


def segment_lines(file: File) -> list[str]:
    """Returns every line, trimmed. A lone CR ends none in a file that has LF, as for `wc -l` and sacrebleu."""
    text = "".join(block for _, block in text_blocks(file, newline=""))
    lines = io.StringIO(text, newline="\n" if "\n" in text.strip() else None)
    return [line.replace("\r", " ").strip() for line in lines]


def refuse_fence(file: File) -> None:
    """A chat model puts a file between fences, and often a sentence before it."""
    if fence := _FENCE.search(head := file.ascii_head()):
        message = Message(
            "The text is in a Markdown fence, as a chat model writes it. Keep only what is between the ``` lines."
        )
        raise Unreadable(message, file.name, head.count(b"\n", 0, fence.end()) + 1, code="markdown-fence")


def text_blocks(
    file: File, limit_factor: int = 1, line_unit: Unit = Unit.LINES, newline: str | None = None
) -> Iterator[tuple[int, str]]:
    """Yields blocks of whole lines that end in LF, each with the number of its first line.

    `limit_factor` multiplies the limits of one file. `line_unit` is `ROWS` for a format in which each line is a row.
    `newline` is as for `open`.
    """
    _check_is_text(file, limit_factor * limits.MAX_TEXT_BYTES)
    encoding = encoding_of(file.head(2))
    try:
        lines = _count_lines(file, encoding, limit_factor * limits.MAX_LINES)
    except UnicodeDecodeError:
        message = Message(
            "This line is not valid UTF-8. Save the file again, and choose UTF-8 as its encoding. In Excel, choose "
            '"CSV UTF-8", or send the workbook itself.'
        )
        raise Unreadable(message, file.name, _first_bad_line(file, encoding), code="unknown-encoding") from None
    file.spend_once(line_unit, lines)
    file.spend_once(Unit.LINES, lines)
    first = 1
    with file.path.open(encoding=encoding, newline=newline) as stream:
        while block := stream.read(BLOCK_LENGTH):
            block += stream.readline(limits.MAX_LINE_LENGTH + 1)
            if len(block) > limits.MAX_LINE_LENGTH:
                _check_lengths(file, block, first)
            if "\ufeff" in block:
                block = _BOM_AT_LINE_START.sub("", block)
            yield first, block
            first += block.count("\n")


def spend_cells(file: File, marks: bytes) -> None:
    """Counts cells or values by the `marks` that separate them, which is far quicker than parsing them."""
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


def _check_is_text(file: File, max_bytes: int) -> None:
    size = file.path.stat().st_size
    file.spend_once(Unit.BYTES, size)
    if size > max_bytes:
        limit = format_size(max_bytes)
        message = Message("A text file may hold {limit} at most. Leave out what is not to be scored.", limit=limit)
        raise Unreadable(message, file.name, code="file-too-large")
    head = file.head(8)
    for magic, advice in NOT_TEXT.items():
        if head.startswith(magic):
            raise Unreadable(advice, file.name, code="not-a-text-file")


def _count_lines(file: File, encoding: str, max_lines: int) -> int:
    """The whole file is decoded first, so that no fault turns up after some lines have been handed out."""
    lines = 0
    with file.path.open(encoding=encoding) as stream:
        while chunk := stream.read(limits.MIB):
            if "\0" in chunk:
                message = Message("The file is binary, or UTF-16 without a byte order mark. Save it as UTF-8 text.")
                raise Unreadable(
                    message, file.name, lines + chunk.count("\n", 0, chunk.index("\0")) + 1, code="binary-file"
                )
            lines += chunk.count("\n")
            if lines > max_lines:
                message = Message(
                    "The file has over {most_lines:,} lines. Leave out what is not to be scored.", most_lines=max_lines
                )
                raise Unreadable(message, file.name, code="too-many-lines")
    return lines


def _first_bad_line(file: File, encoding: str) -> int | None:
    try:
        file.path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding)
        return before.count("\n") + before.count("\r") - before.count("\r\n") + 1
    return None
