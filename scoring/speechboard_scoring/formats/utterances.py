"""Kaldi's `text` and NIST's trn: a line for each utterance."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import read_lines, refuse_fence
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.other_formats import refuse_other_format
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

KALDI_LAYOUT = Message("A line is: id words.")
TRN_LAYOUT = Message("A trn line is: words (id).")

_HEAD_LINES = 200
_MIN_LINES_JUDGED = 3
_TRN_END = re.compile(r"(?<!\S)\(\S+\)\s*$")
_STM_START = re.compile(r"\S+\s+\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s")
_NO_WORD = re.compile(r"-?\d++\.\d++(?:[eE][-+]?\d+)?|\|")
_SIGN_OF_AN_ID = re.compile(r"[0-9_/]")
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")

Head = Sequence[tuple[int, str]]


def read_kaldi_text(file: File, findings: Findings, known: Container[str] | None = None) -> Iterator[Row]:
    """`known` holds the ids that a submission may use, and is None for a reference."""
    instead = Message("Write a line for each utterance instead. {layout}", layout=KALDI_LAYOUT)
    lines = refuse_other_format(file, read_lines(file, findings), instead)
    head = list(islice(lines, _HEAD_LINES))
    if data := [(number, line) for number, line in head if not _is_comment(line)]:
        _refuse_stm_and_trn(file, data, instead)
        _check_ids(file, data, known, findings)
        _check_columns(file, data, findings)
    for number, line in chain(head, lines):
        fields = line.split(maxsplit=1)
        yield Row(fields[0], fields[1] if len(fields) > 1 else "", file.name, number)


def read_trn(file: File, findings: Findings) -> Iterator[Row]:
    refuse_fence(file)
    for number, line in read_lines(file, findings):
        if _is_comment(line):
            continue
        text, bracket, item = line.strip().rpartition("(")
        if bracket and item.endswith(")"):
            yield Row(item[:-1].strip(), text.rstrip(), file.name, number)
        else:
            message = Message("The line {line} does not end with an id. {layout}", line=quote(line), layout=TRN_LAYOUT)
            findings.error("no-trn-id", message, file.name, number)


def read_utterance_map(files: Sequence[File], name: str, layout: str, findings: Findings) -> Iterator[Row]:
    """Reads files that give each utterance one word, such as Kaldi's `utt2spk`. `name` says which kind they are."""
    for file in files:
        for number, line in read_lines(file, findings):
            if len(fields := line.split()) == 2:
                yield Row(fields[0], fields[1], file.name, number)
            else:
                message = Message(
                    "The line {line} does not have 2 fields. {layout}", line=quote(line.strip()), layout=layout
                )
                findings.error(f"{name}-fields", message, file.name, number)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(";;")


def _refuse_stm_and_trn(file: File, head: Head, instead: str) -> None:
    if all(_STM_START.match(line) for _, line in head):
        message = Message("This is STM, which has speakers and times. {fix}", fix=instead)
        raise Unreadable(message, file.name, head[0][0], code="other-format")
    endings = {found[0] for _, line in head if (found := _TRN_END.search(line[-300:]))}
    if len(endings) == len(head) >= _MIN_LINES_JUDGED:
        message = Message(
            "Each line ends with an id in brackets, as in trn. Name the file so that it ends in .trn. {layout}",
            layout=KALDI_LAYOUT,
        )
        raise Unreadable(message, file.name, head[0][0], code="other-format")


def _check_ids(file: File, head: Head, known: Container[str] | None, findings: Findings) -> None:
    """Lines without ids would lose their first words to them. Nearly every real id has a digit, a `_` or a `/`."""
    ids = [line.split(maxsplit=1)[0] for _, line in head]
    if 2 * sum(map(bool, map(_SIGN_OF_AN_ID.search, ids))) >= len(ids):
        return
    texts = [line.lstrip()[len(item) :] for item, (_, line) in zip(ids, head, strict=True)]
    if known is None:
        own = [set(_WORD.findall(text.lower())) for text in texts]
        lines_with = Counter(chain.from_iterable(own))
        words = [item.lower().strip(",.") if len(item) > 1 or not item.isascii() else "" for item in ids]
        # A recording may well be named after a word of its own.
        spoken = sum(lines_with[word] > (word in text) for word, text in zip(words, own, strict=True))
        are_words = not lines_with or 5 * max(spoken, len(ids) - len(set(ids))) >= len(ids) >= _MIN_LINES_JUDGED
    else:
        are_words = len(ids) >= _MIN_LINES_JUDGED and not any(item in known for item in ids)
    if are_words:
        message = Message(
            "The lines seem to have no ids: they start with words, such as {word}. Put each utterance's id first. "
            "If these are ids, use a table with the columns id and text. {layout}",
            word=quote(ids[0]),
            layout=KALDI_LAYOUT,
        )
        raise Unreadable(message, file.name, head[0][0], code="no-ids")
    if known is None and any(len(item) > 1 for item in ids):
        message = Message(
            "Each line's first word, such as {word}, is taken for its id. If the lines have no ids, add them.",
            word=quote(ids[0]),
        )
        findings.warning("ids-like-words", message, file.name, head[0][0])


def _cells(line: str) -> list[str]:
    item, *text = line.split(maxsplit=1)
    return [item, *(cell.strip() for cell in "".join(text).split("\t") if cell.strip())]


def _check_columns(file: File, head: Head, findings: Findings) -> None:
    """Tabs may also stand between all words. Then the rows differ in length, and no cell has a space."""
    rows = [(number, cells) for number, line in head if len(cells := _cells(line)) > 2]
    is_table = len({len(cells) for _, cells in rows}) == 1 or any(" " in cell for _, cells in rows for cell in cells)
    if 2 * len(rows) > len(head) and is_table:
        number, cells = rows[0]
        message = Message(
            "The lines have {count} columns with tabs between them, so {cell} would be scored as words too. "
            "Keep the id and the text alone, or name the columns in a header and the file so that it ends in .tsv.",
            count=len(cells),
            cell=quote(min(cells[1:], key=lambda cell: cell.count(" "))),
        )
        raise Unreadable(message, file.name, number, code="extra-column")
    for number, cells in rows if is_table else ():
        message = Message(
            "{cell} stands after a tab, and is scored as words. {layout}", cell=quote(cells[-1]), layout=KALDI_LAYOUT
        )
        findings.warning("extra-column", message, file.name, number)
    ends = [(*[*line.split(maxsplit=3), "", ""][1:3], line.rsplit(maxsplit=1)[-1]) for _, line in head]
    for column in zip(*ends, strict=True) if len(head) >= _MIN_LINES_JUDGED else ():
        if all(map(_NO_WORD.fullmatch, column)):
            message = Message(
                "Each line has a field such as {field}, which is scored as a word. "
                "If it is a separator, a time or a score, remove it. {layout}",
                field=quote(column[0]),
                layout=KALDI_LAYOUT,
            )
            findings.warning("number-column", message, file.name, head[0][0])
            return
