"""A team's answers, and the example that it starts from."""

import re
from collections.abc import Sequence

from speechboard_scoring.files import RECORD_SUFFIXES, File, Record, pick_files, read_records
from speechboard_scoring.findings import Findings, quote
from speechboard_scoring.items import Items
from speechboard_scoring.slu.choices import normalize, read_choice
from speechboard_scoring.slu.reference import ID_COLUMNS, Question

_COLUMNS = {"id": ID_COLUMNS, "prediction": ("prediction", "model_prediction", "pred", "choice", "answer")}
_BARE_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


def read_answers(files: Sequence[File], questions: Sequence[Question], findings: Findings) -> dict[str, str | None]:
    """The letter chosen for each question that has a row, or None where the row names no single choice."""
    options = {question.id: question.options for question in questions}
    items = Items[tuple[str | None, str]]("question", findings, options)
    unread: list[Record] = []
    for file in pick_files(files, RECORD_SUFFIXES):
        for record in read_records(file, _COLUMNS, findings, pairs=True):
            item, prediction = record.text("id"), record.text("prediction")
            choice = read_choice(prediction, options[item]) if item in options else None
            # Two spellings of one choice are the same answer.
            if (
                items.add(item, (choice, "" if choice else normalize(prediction)), record.file, record.line)
                and not choice
            ):
                unread.append(record)
    answers = items.finish("A missing answer counts as wrong.")
    _report_unread(unread, len(answers), findings)
    return {item: choice for item, (choice, _) in answers.items()}


def _report_unread(unread: Sequence[Record], answered: int, findings: Findings) -> None:
    numbers = [record for record in unread if _BARE_NUMBER.fullmatch(normalize(record.text("prediction")))]
    if 2 * len(numbers) > answered:
        first = numbers[0]
        message = (
            f"{len(numbers):,} of {answered:,} answers are bare numbers, such as {quote(first.text('prediction'))}. "
            "0-based and 1-based indices cannot be told apart. Write letters: A for the first option."
        )
        findings.error("indices", message, first.file, first.line)
        return
    for record in unread:
        item, prediction = quote(record.text("id")), record.text("prediction")
        fault = (
            f"{quote(prediction)} to {item} does not name one of its choices" if prediction else f"to {item} is empty"
        )
        message = f"The answer {fault}, so it counts as wrong. Write one letter."
        findings.warning("no-choice" if prediction else "empty-answer", message, record.file, record.line, item)
