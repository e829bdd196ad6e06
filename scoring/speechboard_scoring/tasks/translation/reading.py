"""From files to a text for each segment, or for each talk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

from speechboard_scoring.files import RECORD_SUFFIXES, File, pick_files, report_passed_over, report_unused
from speechboard_scoring.files.allowances import Size
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.plain_lines import read_plain_lines
from speechboard_scoring.formats.texts import check_length, holds_records, reference_records, submitted_texts
from speechboard_scoring.measures.normalizers.leftovers import first_leftover
from speechboard_scoring.measures.normalizers.style import Style, style_of
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.tasks.translation.options import TranslationOptions

ALL_TALKS = ""  # No talk has this name.
CHARACTERS_PER_WORD = 5
MIN_TEXTS_JUDGED = 5
_ID_COLUMNS = ("id", "segment_id")


class Segment(NamedTuple):
    text: str
    talk: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Reference:
    segments: dict[str, Segment]  # The id of a line of plain text is its number.
    by_talk: bool  # A submission has one text for each talk.
    group_columns: GroupColumns = field(default_factory=dict)


class TranslationInputs(BaseModel):
    ids: list[str]  # They are in the order of a plain file's lines.
    by_talk: bool
    style: Style
    size: Size = Size()


def read_reference(files: Sequence[File], options: TranslationOptions, findings: Findings) -> Reference:
    picked, items = _pick(files), Items[Segment](Message("segment"), findings)
    report_unused(files, picked, findings)
    columns: GroupColumns = {}
    for item, segment, file, line in (row for each in picked for row in _reference_rows(each, columns, findings)):
        check_length(segment.text, options.max_characters, file, line)
        if items.add(item, segment, file, line):
            _check_segment(item, segment, options, findings, file, line)
    segments = items.finish()
    if _is_unspaced([each.text for each in segments.values()]):
        fix = Message("Set the option target_language to its language, as in zh.")
        if options.resegment and not options.cuts_by_character:
            findings.error(
                "no-language", Message("The text has few spaces, so a talk cannot be cut between words. {fix}", fix=fix)
            )
        elif options.bleu_tokenizer == "13a":
            findings.warning(
                "no-language", Message("The text has few spaces, so BLEU takes whole phrases for words. {fix}", fix=fix)
            )
    return Reference(segments, options.resegment, columns)


def read_submission(
    files: Sequence[File], inputs: TranslationInputs, options: TranslationOptions, findings: Findings
) -> dict[str, str]:
    """Returns a text for each segment or talk, or one under `ALL_TALKS`."""
    noun = Message("talk") if inputs.by_talk else Message("segment")
    items, columns = Items[str](noun, findings, inputs.ids), ("talk", "id") if inputs.by_talk else _ID_COLUMNS
    picked = _pick(files)
    report_passed_over(files, picked, (".txt",), findings)
    for file in picked:
        if holds_records(file):
            rows = submitted_texts(file, columns, items, findings)
        else:
            lines = read_plain_lines(file, set(inputs.ids), len(inputs.ids))
            if inputs.by_talk and any(lines) and len(lines) != len(inputs.ids):
                return {ALL_TALKS: _joined(file, lines, inputs.style, options, findings)}
            rows = _in_order(file, lines, inputs.ids, noun)
        _check_texts(file, rows, inputs.style, options, findings)
        for item, text, name, line in rows:
            if items.add(item, text, name, line) and not text:
                message = Message(
                    "The {noun} {item} is empty. Add its translation, unless nothing is said there.",
                    noun=noun,
                    item=quote(item),
                )
                findings.warning("empty-text", message, name, line)
    texts = items.finish(Message("A missing {noun} is scored as an empty translation.", noun=noun))
    _check_style([text for text in texts.values() if text], inputs.style, findings)
    return texts


def _joined(file: File, lines: Sequence[str], style: Style, options: TranslationOptions, findings: Findings) -> str:
    """Joins sentences in the system's own segmentation, with no mark between the talks."""
    rows = [Row(ALL_TALKS, text, file.name, number) for number, text in enumerate(lines, 1) if text]
    _check_texts(file, rows, style, options, findings)
    _check_style([row.sent for row in rows], style, findings)
    joined = " ".join(row.sent for row in rows)
    # The time to cut a text follows the number of its words, and without spaces each character is one.
    limit = options.max_characters * (1 if options.cuts_by_character else CHARACTERS_PER_WORD)
    if len(joined) > limit:
        message = Message(
            "The lines have over {limit:,} characters, too many to cut as one text. Send a line for each talk.",
            limit=limit,
        )
        raise Unreadable(message, file.name, code="long-text")
    return joined


def _check_texts(
    file: File, rows: Sequence[Row], style: Style, options: TranslationOptions, findings: Findings
) -> None:
    for _, text, name, line in rows:
        check_length(text, options.max_characters, name, line)
    spend_characters([row.sent for row in rows], file.budget, file.name)
    for _, text, name, line in rows:
        if leftover := first_leftover(text):
            findings.warning(leftover.kind, leftover.message, name, line)
        if misfit := style.first_misfit(text):
            findings.warning(*misfit, name, line)


def _pick(files: Sequence[File]) -> list[File]:
    picked = pick_files(files, RECORD_SUFFIXES)
    if len(picked) > 1 and not all(map(holds_records, picked)):
        message = Message(
            "Lines are matched by their order, so there can be one text file, and {file} is another. Keep one.",
            file=quote(picked[0].name),
        )
        raise Unreadable(message, picked[1].name, code="two-text-files")
    return picked


def _reference_rows(file: File, columns: GroupColumns, findings: Findings) -> Iterator[tuple[str, Segment, str, int]]:
    if holds_records(file):
        for record in reference_records(file, _ID_COLUMNS, findings):
            segment = Segment(record.text("text"), record.text("talk") or None, record.text("source") or None)
            note_group_columns(columns, record.text("id"), record)
            yield record.text("id"), segment, record.file, record.line
    else:
        for number, text in enumerate(read_plain_lines(file), 1):
            yield str(number), Segment(text), file.name, number


def _in_order(file: File, lines: Sequence[str], ids: Sequence[str], noun: str) -> list[Row]:
    if not any(lines):
        return []
    if len(lines) != len(ids):
        message = Message(
            "The file has {count:,} lines, but the reference has {wanted:,} {noun}s. "
            "Write one line for each {noun}, in order, and an empty line where there is no translation.",
            count=len(lines),
            wanted=len(ids),
            noun=noun,
        )
        raise Unreadable(message, file.name, code="line-count")
    return [Row(item, text, file.name, number) for number, (item, text) in enumerate(zip(ids, lines, strict=True), 1)]


def _check_segment(
    item: str, segment: Segment, options: TranslationOptions, findings: Findings, file: str, line: int
) -> None:
    if not segment.text:
        message = Message(
            "The segment {item} has no text, so nothing in it can be right. Add its translation.", item=quote(item)
        )
        findings.warning("empty-text", message, file, line)
    for column, option in (("talk", options.resegment and "resegment"), ("source", next(iter(options.models), None))):
        if option and not getattr(segment, column):
            message = Message(
                'The option {option} needs a table with a column "{column}", and {item} has none.',
                option=option,
                column=column,
                item=quote(item),
            )
            findings.error("no-talk" if column == "talk" else "no-source", message, file, line)


def _is_unspaced(texts: Sequence[str]) -> bool:
    joined = " ".join(texts[:1000])
    return style_of(texts).is_unsplit or (not joined.isascii() and len(joined) > 20 * (joined.count(" ") + 1))


def _check_style(texts: Sequence[str], wanted: Style, findings: Findings) -> None:
    """Case and punctuation count here, which teams that come from speech recognition may not expect."""
    if len(texts) < MIN_TEXTS_JUDGED:
        return
    given = style_of(texts)
    if wanted.is_punctuated and not given.is_punctuated:
        findings.warning(
            "no-punctuation", Message("The text has no punctuation. The reference has, and it counts. Restore it.")
        )
    if wanted.case == "mixed" and given.case in ("lower", "upper"):
        if given.case == "lower":
            message = Message(
                "The text is all in lower case. The reference is not, and letter case counts. Restore it."
            )
        else:
            message = Message(
                "The text is all in upper case. The reference is not, and letter case counts. Restore it."
            )
        findings.warning("one-case", message)
    if 2 * sum(text.endswith(" .") for text in texts) > len(texts):
        message = Message(
            'Most lines end in " .", so the text seems to be tokenized. Send it as people would write it.'
        )
        findings.warning("tokenized", message)
