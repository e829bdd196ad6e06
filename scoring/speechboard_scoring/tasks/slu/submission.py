"""A team's answers, and the example that it starts from."""

import re
from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from speechboard_scoring.files import RECORD_SUFFIXES, File, Record, pick_files, read_records
from speechboard_scoring.files.budget import Budget
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.files.tables import report_unnamed_header
from speechboard_scoring.formats.answer_columns import ANSWER, Row, sent_answers
from speechboard_scoring.formats.items import Items
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.messages.phrases import any_quoted
from speechboard_scoring.tasks.slu.choices import (
    as_letter,
    as_option_text,
    choice_in,
    final_answer,
    normalize,
    read_choice,
    same_choice,
)
from speechboard_scoring.tasks.slu.reference import ID_COLUMNS, Question, option_columns
from speechboard_scoring.tasks.slu.words import choice_by_words

# The first that is present wins.
_OWN_COLUMNS = (
    "prediction",
    "model_prediction",
    "pred",
    "model_output",
    "answer_prediction",
    "model_answer",
    "response",
    "output",
    "choice",
)
_COLUMNS = {"id": ID_COLUMNS, ANSWER: (*_OWN_COLUMNS, "answer")}
_COPIED_COLUMNS = ("options", "choices", "question", "question_stem")
_OTHER_COLUMNS = {*ID_COLUMNS, ANSWER, "answer", "type", "session", ""}
_COLUMNS_NAMED = 10
_BARE_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


class Unread(NamedTuple):
    """An answer that names no single choice."""

    text: str


Answer = str | Unread | None  # A choice is its capital letter.


def read_answers(files: Sequence[File], questions: Sequence[Question], findings: Findings) -> dict[str, Answer]:
    options = {question.id: question.options for question in questions}
    by_words = any(question.by_words for question in questions)
    items = Items[tuple[str | None, str]](Message("question"), findings, options)
    records = (
        record
        for file in pick_files(files, RECORD_SUFFIXES)
        for record in read_records(file, _COLUMNS, findings, pairs=True)
        if not _is_unnamed_header(record, options, file.budget, findings)
    )
    kept = []
    for row in sent_answers(records, _OWN_COLUMNS, "answer", partial(_report_other_columns, findings=findings)):
        choice = (_choice_by_words if by_words else _choice)(row, options.get(row.item), files[0].budget)
        # Two spellings of one choice are the same answer.
        if items.add(row.item, (choice, "" if choice else normalize(row.sent)), row.file, row.line):
            kept.append((row, choice))
    answers = items.finish(Message("A missing answer counts as wrong."))
    unread = [row for row, choice in kept if not choice]
    if by_words:
        _report_unmatched(unread, findings)
    else:
        _report_unread(unread, len(answers), findings)
        _report_letters_among_texts([(row, choice) for row, choice in kept if choice], options, findings)
    return {row.item: choice or Unread(row.sent) for row, choice in kept}


def _choice(row: Row, options: Sequence[str] | None, budget: Budget) -> str | None:
    """Spends on the part of a reply that is read for a choice, and on the rest if it names none."""
    answer = final_answer(row.sent)
    spend_characters([answer], budget, row.file)
    choice = None if options is None else choice_in(answer, options)
    if not choice and answer != row.sent:
        spend_characters([row.sent], budget, row.file)
    return choice


def _choice_by_words(row: Row, options: Sequence[str] | None, budget: Budget) -> str | None:
    spend_characters([row.sent], budget, row.file)
    return None if options is None else choice_by_words(row.sent, options)


def _report_unmatched(unread: Sequence[Row], findings: Findings) -> None:
    for row in unread:
        message = Message(
            "The answer {answer} to {item} does not have the words of exactly one option, so it counts as wrong. "
            "Write the option's text, without its letter and without reasoning.",
            answer=quote(row.sent),
            item=quote(row.item),
        )
        findings.warning("no-choice", message, row.file, row.line, quote(row.item))


def _is_unnamed_header(record: Record, known: Container[str], budget: Budget, findings: Findings) -> bool:
    item = record.text("id")
    if not record.may_be_header or item in known or item in findings.withdrawn:
        return False
    spend_characters([record.text(ANSWER)], budget, record.file)
    if read_choice(record.text(ANSWER), ()):
        return False
    report_unnamed_header(record, ("id", "prediction"), findings)
    return True


def _report_other_columns(record: Record, findings: Findings) -> None:
    copied = {*option_columns(record), *(name for name in _COPIED_COLUMNS if name in record.fields)}
    unknown = [name for name in record.fields if name not in _OTHER_COLUMNS and name not in copied]
    if unknown and copied:
        names = any_quoted(unknown[:_COLUMNS_NAMED])
        message = Message(
            'The column "answer" is scored, but this looks like a copy of the questions, where it holds the key. '
            'If your answers are in {names}, name that column "prediction".',
            names=names,
        )
        findings.warning("answer-may-be-key", message, record.file, record.line)


def _report_letters_among_texts(
    chosen: Sequence[tuple[Row, str]], options: Mapping[str, Sequence[str]], findings: Findings
) -> None:
    """If a system answers with texts, `D` may mean the musical note and not the fourth option."""
    readings = [(row, choice, as_option_text(final_answer(row.sent), options[row.item])) for row, choice in chosen]
    texts = sum(
        text == choice and not as_letter(final_answer(row.sent), options[row.item]) for row, choice, text in readings
    )
    if texts <= sum(text is None for _, _, text in readings):
        return
    for row, choice, text in readings:
        if text and not same_choice(choice, text, options[row.item]):
            message = Message(
                "The answer {answer} to {item} is read as the letter {choice}, though it is also the text of "
                "option {text}. If you mean that option, write {text}.",
                answer=quote(final_answer(row.sent)),
                item=quote(row.item),
                choice=choice,
                text=text,
            )
            findings.warning("letter-or-text", message, row.file, row.line, quote(row.item))


def _report_unread(unread: Sequence[Row], answered: int, findings: Findings) -> None:
    numbers = [row for row in unread if _BARE_NUMBER.fullmatch(normalize(final_answer(row.sent)))]
    if 2 * len(numbers) > answered:
        first = numbers[0]
        message = Message(
            "{count:,} of {answered:,} answers are bare numbers, such as {answer}. "
            "0-based and 1-based indices cannot be told apart. Write letters: A for the first option.",
            count=len(numbers),
            answered=answered,
            answer=quote(final_answer(first.sent)),
        )
        findings.error("choice-indices", message, first.file, first.line)
        return
    for row in unread:
        item, answer = quote(row.item), final_answer(row.sent)
        if answer:
            message = Message(
                "The answer {answer} to {item} does not name one of its choices, so it counts as wrong. "
                "Write one letter.",
                answer=quote(answer),
                item=item,
            )
        else:
            message = Message("The answer to {item} is empty, so it counts as wrong. Write one letter.", item=item)
        findings.warning("no-choice" if answer else "empty-answer", message, row.file, row.line, item)
