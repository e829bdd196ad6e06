"""The questions and their right answers."""

import ast
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from speechboard_scoring.files import (
    RECORD_SUFFIXES,
    File,
    Record,
    as_text,
    parse_json,
    pick_files,
    read_records,
    report_unused,
)
from speechboard_scoring.files.tables import report_unnamed_header
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS
from speechboard_scoring.formats.items import Items, Spellings
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.messages.phrases import any_quoted
from speechboard_scoring.tasks.slu.choices import (
    as_labelled_text,
    as_letter,
    as_option_text,
    final_answer,
    same_choice,
    without_labels,
)
from speechboard_scoring.tasks.slu.words import words_of

ID_COLUMNS = ("id", "question_id", "qid")

_COLUMNS = {"id": ID_COLUMNS, "answer": ("answer",)}
_MAX_PYTHON_LIST_LENGTH = 20_000


class Question(BaseModel):
    """What teams are given of a question."""

    model_config = ConfigDict(frozen=True)

    id: str
    question: str | None = None
    options: tuple[str, ...] = ()
    session: str | None = None
    by_words: bool = False  # An answer is matched to an option by its words, and a letter means nothing.

    def is_one_choice(self, first: str, second: str) -> bool:
        """Takes two letters. Options that an answer cannot tell apart are one choice."""
        if not self.by_words:
            return same_choice(first, second, self.options)
        one, other = (words_of(self.options[ascii_uppercase.index(letter)]) for letter in (first, second))
        return one == other


@dataclass(frozen=True)
class Solution:
    question: Question
    answer: str
    type: str | None
    speaker: str = field(default="", compare=False)


class _BadOptions(ValueError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class _Key(NamedTuple):
    """A row, and the choice that its answer names if it is a letter, and if it is a text."""

    record: Record
    question: Question
    as_letter: str | None
    as_text: str | None

    @property
    def is_ambiguous(self) -> bool:
        if self.as_letter is None or self.as_text is None:
            return False
        return not same_choice(self.as_letter, self.as_text, self.question.options)


def read_solutions(files: Sequence[File], by_words: bool, findings: Findings) -> list[Solution]:
    tables = pick_files(files, RECORD_SUFFIXES)
    report_unused(files, tables, findings)
    records = (record for file in tables for record in read_records(file, _COLUMNS, findings, pairs=True))
    keys = [key for record in records if (key := _key(record, by_words, findings))]
    letters = next((key for key in keys if key.as_letter and not key.as_text), None)
    texts = next((key for key in keys if key.as_text and not key.as_letter), None)

    solutions, spellings = Items[Solution](Message("question"), findings), Spellings(findings)
    for key in keys:
        record = key.record
        if key.is_ambiguous and (letters is None) == (texts is None):
            _report_ambiguous(key, letters, texts, findings)
        answer = (key.as_text or key.as_letter) if texts else (key.as_letter or key.as_text)
        speaker = record.text(*GROUP_COLUMNS["speaker"])
        solution = Solution(key.question, answer or "", record.text("type") or None, speaker)
        solutions.add(key.question.id, solution, record.file, record.line)
        for column in ("type", "session"):
            spellings.check(column, record.text(column), record.file, record.line)
    return list(solutions.finish().values())


def _key(record: Record, by_words: bool, findings: Findings) -> _Key | None:
    item, answer = record.text("id"), final_answer(record.text("answer"))
    try:
        options = _options(record, item)
        if by_words and not options:
            message = Message(
                "{item} has no options, so no answer can be matched by its words. Add them.", item=quote(item)
            )
            raise _BadOptions("no-options", message)
    except _BadOptions as fault:
        findings.error(fault.kind, str(fault), record.file, record.line, quote(item))
        return None
    wording, session = record.text("question", "question_stem") or None, record.text("session") or None
    # An option's label is one of its words.
    options = options if by_words else without_labels(options)
    question = Question(id=item, question=wording, options=options, session=session, by_words=by_words)
    letter = as_letter(answer, options)
    text = as_option_text(record.text("answer"), options) or as_option_text(answer, options)
    if letter or text:
        return _Key(record, question, letter, text)
    if both := as_labelled_text(answer, options):
        return _Key(record, question, both, both)
    if record.may_be_header:
        report_unnamed_header(record, ("id", "answer"), findings)
        return None
    last = ascii_uppercase[len(options) - 1]
    if options:
        message = Message(
            "The answer {answer} to {item} is not one of its choices. "
            "Write a letter from A to {last}, or one option's text.",
            answer=quote(answer),
            item=quote(item),
            last=last,
        )
    else:
        message = Message(
            "The answer {answer} to {item} is not one of its choices. Write a letter from A to {last}.",
            answer=quote(answer),
            item=quote(item),
            last=last,
        )
    findings.error("not-a-choice", message, record.file, record.line, quote(item))
    return None


def _report_ambiguous(key: _Key, letters: _Key | None, texts: _Key | None, findings: Findings) -> None:
    record, options = key.record, dict(zip(ascii_uppercase, key.question.options, strict=False))
    others = Message("No other answer shows which is meant.")
    if letters and texts:
        others = Message(
            "The answer to {first} is a letter, and that to {second} a text.",
            first=quote(letters.question.id),
            second=quote(texts.question.id),
        )
    spellings = any_quoted(f"{letter}. {options[letter]}" for letter in (key.as_letter, key.as_text) if letter)
    message = Message(
        "The answer {answer} to {item} is both a letter and the text of option {option}. {others} Write {spellings}.",
        answer=quote(record.text("answer")),
        item=quote(key.question.id),
        option=key.as_text,
        others=others,
        spellings=spellings,
    )
    findings.error("ambiguous-key", message, record.file, record.line, quote(key.question.id))


def _options(record: Record, item: str) -> tuple[str, ...]:
    listed = record.get("options", "choices") or [record.fields[name] for name in option_columns(record)]
    if isinstance(listed, str):
        listed = _parse_list(listed)
    if isinstance(listed, dict):
        by_letter = {as_text(key).lower(): option for key, option in listed.items()}
        if "".join(sorted(by_letter)) == ascii_lowercase[: len(listed)]:
            listed = [by_letter[letter] for letter in sorted(by_letter)]
    if not isinstance(listed, list) or not all(isinstance(option, str | int | float | None) for option in listed):
        message = Message(
            "The options of {item} are not a list of texts. "
            'Write them as ["Tea", "Coffee"], or in columns named A, B and so on.',
            item=quote(item),
        )
        raise _BadOptions("options-not-a-list", message)
    options = [as_text(option) for option in listed]
    while options and not options[-1]:  # A question may have fewer options than the table has columns.
        options.pop()
    if "" in options:
        message = Message(
            "The options of {item} have a gap. Fill the empty option, or move the later ones up.", item=quote(item)
        )
        raise _BadOptions("options-gap", message)
    if len(options) > len(ascii_uppercase):
        message = Message(
            "The options of {item} are more than the {limit} letters. Remove some.",
            item=quote(item),
            limit=len(ascii_uppercase),
        )
        raise _BadOptions("too-many-options", message)
    return tuple(options)


def option_columns(record: Record) -> list[str]:
    for prefix in ("", "option_", "choice_"):
        if names := list(takewhile(record.fields.__contains__, (prefix + letter for letter in ascii_lowercase))):
            return names
    return []


def _parse_list(cell: str) -> object:
    """Reads a list in a table's cell, as JSON or in Python's spelling, which pandas writes."""
    try:
        return parse_json(cell)
    except ValueError:
        # NumPy leaves out the commas, and Python would then join the texts into one.
        if len(cell) > _MAX_PYTHON_LIST_LENGTH or "' '" in " ".join(cell.split()):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
