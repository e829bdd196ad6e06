"""From files to a text for each utterance."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from speechboard_scoring.files import RECORD_SUFFIXES, File, pick_files, report_passed_over, report_unused
from speechboard_scoring.files.budget import Budget
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.sclite import is_ignored, refuse_sclite_markup
from speechboard_scoring.formats.texts import (
    PATH_COLUMN,
    check_length,
    holds_records,
    reference_records,
    submitted_texts,
)
from speechboard_scoring.formats.utterances import read_kaldi_text, read_trn
from speechboard_scoring.measures.normalizers.style import Style, style_of
from speechboard_scoring.measures.normalizers.text_reader import TextReader, report_no_words
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.tasks.asr.options import AsrOptions

Texts = dict[str, str]

_ID_COLUMNS = ("id", "utt_id", "utterance_id", PATH_COLUMN)
_SUFFIXES = (".trn", *RECORD_SUFFIXES)
_BATCH = 200
_ANY_STYLE = Style(is_unsplit=True, is_punctuated=True)
_NOTHING_SAID = ("", "ignore time segment in scoring")


class Reference(NamedTuple):
    texts: Texts
    group_columns: GroupColumns
    skipped: set[str]  # Their texts are empty, and what a system writes for them is not scored.


def read_reference(files: Sequence[File], options: AsrOptions, findings: Findings) -> Reference:
    columns: GroupColumns = {}
    skipped: set[str] = set()

    def rows(file: File) -> Iterator[Row]:
        if not holds_records(file):
            yield from _lines(file, None, findings)
            return
        offsets: dict[str, str] = {}
        for record in reference_records(file, _ID_COLUMNS, findings):
            if (offset := record.text("offset")) and offsets.setdefault(record.text("id"), offset) != offset:
                message = Message(
                    "{item} has several parts. Give each row an id of its own.", item=quote(record.text("id"))
                )
                raise Unreadable(message, record.file, record.line, code="parts-without-ids")
            note_group_columns(columns, record.text("id"), record)
            yield Row(record.text("id"), record.text("text"), record.file, record.line)

    def scored_rows(file: File) -> Iterator[Row]:
        is_trn = file.suffix == ".trn"
        for row in rows(file):
            if "_" in row.sent and is_ignored(row.sent):
                skipped.add(row.item)
                row = row._replace(sent="")
            elif is_trn or "_" in row.sent or "{ " in row.sent:
                refuse_sclite_markup(row.sent, row.file, row.line, findings)
            yield row

    picked, items = _pick(files), Items[str](Message("utterance"), findings)
    report_unused(files, picked, findings)
    for file in picked:
        _collect(scored_rows(file), options, _ANY_STYLE, items, file.budget, findings)
    texts = items.finish()
    if options.skip_empty:
        skipped.update(item for item, text in texts.items() if text in _NOTHING_SAID)
    if style_of(list(texts.values())).is_unsplit:
        message = Message(
            "The Chinese has no spaces, so WER takes each run of characters for one word. "
            "Rank by CER, or choose a normalizer that splits characters."
        )
        findings.warning("unsplit-reference", message)
    return Reference(texts | dict.fromkeys(skipped & texts.keys(), ""), columns, skipped)


def read_submission(
    files: Sequence[File], ids: Sequence[str], style: Style, options: AsrOptions, findings: Findings
) -> Texts:
    picked, items = _pick(files), Items[str](Message("utterance"), findings, ids)
    report_passed_over(files, picked, (*_SUFFIXES, ".txt"), findings)
    for file in picked:
        is_table = holds_records(file)
        rows = submitted_texts(file, _ID_COLUMNS, items, findings) if is_table else _lines(file, items, findings)
        _collect(rows, options, style, items, file.budget, findings)
    texts = items.finish(Message("A missing utterance is all deletions."))
    report_no_words(texts.values(), findings)
    return texts


def _pick(files: Sequence[File]) -> list[File]:
    """Only the file `text` of a Kaldi data folder is read."""
    kaldi = [file for file in files if PurePosixPath(file.name).name == "text"]
    return kaldi or pick_files(files, _SUFFIXES)


def _lines(file: File, known: Container[str] | None, findings: Findings) -> Iterator[Row]:
    return read_trn(file, findings) if file.suffix == ".trn" else read_kaldi_text(file, findings, known)


def _collect(
    rows: Iterable[Row], options: AsrOptions, style: Style, items: Items[str], budget: Budget, findings: Findings
) -> None:
    rows, reader = iter(rows), TextReader(options.normalize, findings, style)
    while batch := list(islice(rows, _BATCH)):
        texts = [row.sent for row in batch]
        longest = batch[texts.index(max(texts, key=len))]
        check_length(longest.sent, options.max_characters, longest.file, longest.line)
        spend_characters(texts, budget, longest.file)
        for (item, _, file, line), text in zip(batch, reader.read(texts, batch), strict=True):
            items.add(item, text, file, line)
