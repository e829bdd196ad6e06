"""Accuracy by type, and the questions missed."""

from string import ascii_uppercase

import pandas as pd

from speechboard_scoring.reporting import Report
from speechboard_scoring.tasks.slu.reference import Solution
from speechboard_scoring.tasks.slu.submission import Answer, Unread

WORDING_COLUMNS = ["question", "answer", "answer_text", "choice_text", "unread"]
SHOWN_LENGTH = 400


def wording(solution: Solution, answer: Answer) -> tuple[str | None, ...]:
    """Returns the cells of `WORDING_COLUMNS`."""
    texts: dict[str | None, str] = dict(zip(ascii_uppercase, solution.question.options, strict=False))
    chosen, unread = (None, _shortened(answer.text)) if isinstance(answer, Unread) else (texts.get(answer), None)
    return solution.question.question, solution.answer, texts.get(solution.answer), chosen, unread


def _shortened(text: str) -> str:
    """Keeps both ends, since a model's verdict is mostly at one of them."""
    return text if len(text) <= SHOWN_LENGTH else f"{text[: SHOWN_LENGTH // 2]} … {text[-SHOWN_LENGTH // 2 :]}"


def missed_report(table: pd.DataFrame) -> Report:
    missed = table[table["correct"] == 0]
    return Report(missed, ("type", "session"), {"unanswered": int(missed["choice"].isna().sum())})
