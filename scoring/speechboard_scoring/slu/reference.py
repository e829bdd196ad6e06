"""The questions and their right answers."""

import ast
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase

from pydantic import BaseModel, ConfigDict

from speechboard_scoring.files import RECORD_SUFFIXES, File, Record, as_text, parse_json, pick_files, read_records
from speechboard_scoring.findings import Findings, quote
from speechboard_scoring.items import Items
from speechboard_scoring.slu.choices import normalize, read_choice, without_labels

ID_COLUMNS = ("id", "question_id", "qid")

_LONGEST_PYTHON_LIST = 20_000


class Question(BaseModel):
    """What teams are given of a question."""

    model_config = ConfigDict(frozen=True)

    id: str
    question: str | None = None
    options: tuple[str, ...] = ()
    session: str | None = None


@dataclass(frozen=True)
class Solution:
    question: Question
    answer: str
    type: str | None


def read_solutions(files: Sequence[File], findings: Findings) -> list[Solution]:
    solutions = Items[Solution]("question", findings)
    spellings: dict[tuple[str, str], str] = {}
    for file in pick_files(files, RECORD_SUFFIXES):
        for record in read_records(file, {"id": ID_COLUMNS, "answer": ("answer",)}, findings, pairs=True):
            if solution := _solution(record, findings):
                solutions.add(solution.question.id, solution, record.file, record.line)
                _check_spelling(record, spellings, findings)
    return list(solutions.finish().values())


def _check_spelling(record: Record, spellings: dict[tuple[str, str], str], findings: Findings) -> None:
    """`Acoustic` beside `acoustic` would split a slice in two."""
    for column in ("type", "session"):
        value = record.text(column)
        first = spellings.setdefault((column, normalize(value).rstrip(".")), value)
        if first != value:
            message = f"The {column} {quote(value)} counts apart from {quote(first)}. Spell them alike to join them."
            findings.warning(f"{column}-spelling", message, record.file, record.line)


def _solution(record: Record, findings: Findings) -> Solution | None:
    item, key = record.text("id"), record.text("answer")
    try:
        options = _options(record)
    except ValueError as error:
        findings.error(
            f"options-{error}", f"The options of {quote(item)} {error}", record.file, record.line, quote(item)
        )
        return None
    answer = read_choice(key, options)
    if answer is None:
        fix = f"a letter from A to {ascii_uppercase[len(options) - 1]}" + (", or one option's text" if options else "")
        message = f"The answer {quote(key)} to {quote(item)} is not one of its choices. Write {fix}."
        findings.error("not-a-choice", message, record.file, record.line, quote(item))
        return None
    question = Question(
        id=item, question=record.text("question") or None, options=options, session=record.text("session") or None
    )
    return Solution(question, answer, record.text("type") or None)


def _options(record: Record) -> tuple[str, ...]:
    listed = record.get("options", "choices") or _option_columns(record)
    if isinstance(listed, str):
        listed = _parse_list(listed)
    if isinstance(listed, dict):
        by_letter = {as_text(key).lower(): option for key, option in listed.items()}
        if "".join(sorted(by_letter)) == ascii_lowercase[: len(listed)]:
            listed = [by_letter[letter] for letter in sorted(by_letter)]
    if not isinstance(listed, list) or not all(isinstance(option, str | int | float | None) for option in listed):
        raise ValueError(
            'are not a list of texts. Write them as ["Tea", "Coffee"], or in columns named A, B and so on.'
        )
    options = [as_text(option) for option in listed]
    while options and not options[-1]:  # a question with fewer options than the table has columns
        options.pop()
    if "" in options:
        raise ValueError("have a gap. Fill the empty option, or move the later ones up.")
    if len(options) > len(ascii_uppercase):
        raise ValueError(f"are more than the {len(ascii_uppercase)} letters. Remove some.")
    return without_labels(options)


def _option_columns(record: Record) -> list[object]:
    for prefix in ("", "option_", "choice_"):
        if names := list(takewhile(record.fields.__contains__, (prefix + letter for letter in ascii_lowercase))):
            return [record.fields[name] for name in names]
    return []


def _parse_list(cell: str) -> object:
    """A list in a table's cell: JSON, or Python's spelling, which pandas writes."""
    try:
        return parse_json(cell)
    except ValueError:
        # NumPy leaves out the commas, and Python would then join the texts into one.
        if len(cell) > _LONGEST_PYTHON_LIST or "' '" in " ".join(cell.split()):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
