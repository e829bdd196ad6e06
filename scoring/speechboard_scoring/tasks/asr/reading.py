"""From files to a text for each utterance."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from speechboard_scoring.files import RECORD_SUFFIXES, File, pick_files, report_passed_over, report_unused
from speechboard_scoring.files.budget import Budget
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.sclite import refuse_sclite_markup
from speechboard_scoring.formats.texts import check_length, holds_records, reference_records, submitted_texts
from speechboard_scoring.formats.utterances import read_kaldi_text, read_trn
from speechboard_scoring.measures.normalizers.rules import Rule
from speechboard_scoring.measures.normalizers.style import Style, style_of
from speechboard_scoring.measures.normalizers.wording import Wording
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings

Texts = dict[str, str]

_ID_COLUMNS = ("id", "utt_id", "utterance_id")
_SUFFIXES = (".trn", *RECORD_SUFFIXES)
_BATCH = 200
_ANY_STYLE = Style(is_unsplit=True, is_punctuated=True)


class Reference(NamedTuple):
    texts: Texts
    group_columns: GroupColumns


def read_reference(files: Sequence[File], rule: Rule, findings: Findings) -> Reference:
    columns: GroupColumns = {}

    def rows(file: File) -> Iterator[Row]:
        if holds_records(file):
            for record in reference_records(file, _ID_COLUMNS, findings):
                note_group_columns(columns, record.text("id"), record)
                yield Row(record.text("id"), record.text("text"), record.file, record.line)
            return
        for row in _lines(file, findings):
            if file.suffix == ".trn":
                refuse_sclite_markup(row.sent, row.file, row.line, findings)
            yield row

    picked, items = _pick(files), Items[str](Message("utterance"), findings)
    report_unused(files, picked, findings)
    for file in picked:
        _collect(rows(file), Wording(rule, findings, _ANY_STYLE), items, file.budget)
    texts = items.finish()
    if style_of(list(texts.values())).is_unsplit:
        message = Message(
            "The Chinese has no spaces, so WER takes each run of characters for one word. "
            "Rank by CER, or choose a normalizer that splits characters."
        )
        findings.warning("unsplit-reference", message)
    return Reference(texts, columns)


def read_submission(files: Sequence[File], ids: Sequence[str], style: Style, rule: Rule, findings: Findings) -> Texts:
    picked, items = _pick(files), Items[str](Message("utterance"), findings, ids)
    report_passed_over(files, picked, (*_SUFFIXES, ".txt"), findings)
    for file in picked:
        rows = submitted_texts(file, _ID_COLUMNS, items, findings) if holds_records(file) else _lines(file, findings)
        _collect(rows, Wording(rule, findings, style), items, file.budget)
    return items.finish(Message("A missing utterance is all deletions."))


def _pick(files: Sequence[File]) -> list[File]:
    """Only the file `text` of a Kaldi data folder is read."""
    kaldi = [file for file in files if PurePosixPath(file.name).name == "text"]
    return kaldi or pick_files(files, _SUFFIXES)


def _lines(file: File, findings: Findings) -> Iterator[Row]:
    return (read_trn if file.suffix == ".trn" else read_kaldi_text)(file, findings)


def _collect(rows: Iterable[Row], wording: Wording, items: Items[str], budget: Budget) -> None:
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        for _, text, file, line in batch:
            check_length(text, file, line)
        texts = [row.sent for row in batch if row.sent]
        spend_characters(texts, budget, batch[0].file)
        is_plain = wording.leaves_alone(texts)
        for item, text, file, line in batch:
            items.add(item, text if is_plain else wording.read(text, file, line), file, line)
