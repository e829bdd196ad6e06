"""Which rows of a board count as having declared the same."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from speechboard.challenges.models import Question
from speechboard.challenges.replies import NO, YES
from speechboard.display.rows import BASELINE, ScoredRow


def declares(row: ScoredRow, question: Question, value: str) -> bool:
    return _key(question, _declared(row, question)) == _key(question, value)


def filters_of(rows: Sequence[ScoredRow], questions: Sequence[Question]) -> list[tuple[Question, dict[str, int]]]:
    """Returns the questions that some row has answered, each with its values and their numbers of rows."""
    return [(question, values) for question in questions if (values := _values(rows, question))]


def usual_spelling(rows: Sequence[ScoredRow], question: Question, value: str) -> str:
    return next((each for each in _values(rows, question) if _key(question, each) == _key(question, value)), value)


def _values(rows: Sequence[ScoredRow], question: Question) -> dict[str, int]:
    """A value is spelled as most rows spell it."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in sorted(filter(None, (_declared(row, question) for row in rows))):
        spellings[_key(question, text)][text] += 1
    counts = {each.most_common(1)[0][0]: each.total() for _folded, each in sorted(spellings.items())}
    order = [YES, NO] if question.kind == Question.Kind.CHECKBOX else question.choice_list
    return {value: counts[value] for value in order if value in counts} or counts


def _declared(row: ScoredRow, question: Question) -> str:
    """A script that says nothing of a checkbox has left it unticked, as a page would. A baseline is not asked."""
    is_unticked = question.kind == Question.Kind.CHECKBOX and row.role != BASELINE
    return row.declarations.get(question.slug, NO if is_unticked else "")


def _key(question: Question, value: str) -> str:
    """Teams spell free text as they like. The organizers' choices are apart however alike they look."""
    return value if question.kind == Question.Kind.CHOICE else unicodedata.normalize("NFKC", value).casefold()
