"""A submission's answers and errors, in a form that is the same however its file was written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats
from speechboard_scoring.statistics.slicing import ATTRIBUTE

if TYPE_CHECKING:
    import pandas as pd

MIN_DISTINCT_SCORES = 12  # Two systems do not put so many scores in one order by chance.
DECIMALS = 6  # The last bits of a measure differ between machines.

_NO_WORD = re.compile(r"[\W_]+")

Segment = tuple[float, float, str, str]  # This is a turn's begin, end, text and speaker.


class Marks(NamedTuple):
    """Both series are indexed by the place of a row, and hold texts or numbers. An unanswered row is in neither."""

    answers: pd.Series
    errors: pd.Series  # These are the wrong answers. A long item, such as a session, may have many.
    can_coincide: bool = True  # Two good systems could give all the same answers.


def marks_of(answers: Iterable[Any], is_wrong: Iterable[bool]) -> Marks:
    """Takes an answer for each row, which is None or NaN if there is none."""
    given = _by_place(answers)
    return Marks(given.dropna(), given[np.asarray(is_wrong, bool)].dropna())


def text_marks(given: Iterable[str | None], wanted: Iterable[str]) -> Marks:
    """Case, punctuation and spaces are left out, since they are the cheapest things to change."""
    texts = [_letters(text or "") or None for text in given]
    return marks_of(texts, [text != _letters(right) for text, right in zip(texts, wanted, strict=True)])


def measured_marks(answers: Iterable[Any], rough: Iterable[Any]) -> Marks:
    """For answers that are never quite right. `rough` is what is left of each after rounding, or None if no error."""
    given = _by_place(answers).dropna()
    return Marks(given, _by_place(rough)[given.index].dropna(), can_coincide=given.nunique() < MIN_DISTINCT_SCORES)


def score_marks(scores: Floats, is_target: NDArray[np.bool_], parts: Iterable[Any] = (slice(None),)) -> Marks:
    """Only the order within each part is used, so rescaling changes nothing. Errors are those at the EER."""
    ranks, decisions = np.full(len(scores), np.nan), np.full(len(scores), np.nan)
    for part in parts:
        rows = np.arange(len(scores))[part]
        rows = rows[~np.isnan(scores[rows])]
        values, own_ranks = np.unique(scores[rows], return_inverse=True)
        targets, others = (np.bincount(own_ranks, side, len(values)) for side in (is_target[rows], ~is_target[rows]))
        misses = np.append(0, targets.cumsum()) / max(targets.sum(), 1)
        false_alarms = 1 - np.append(0, others.cumsum()) / max(others.sum(), 1)
        is_accepted = own_ranks >= np.abs(misses - false_alarms).argmin()
        ranks[rows], decisions[rows] = own_ranks, np.where(is_accepted != is_target[rows], is_accepted, np.nan)
    return measured_marks(ranks, decisions)


def turn_marks(sessions: Iterable[tuple[Sequence[Segment], Sequence[Segment]]], grid_seconds: float | None) -> Marks:
    """Takes the reference's and the submission's turns of each session. A turn that the reference lacks is an error.

    Turns are told apart by their times on a grid or, with no grid, by their words.
    """
    import pandas as pd

    def rough(turns: Sequence[Segment]) -> set[str]:
        return {
            f"{round(begin / grid_seconds)} {round(end / grid_seconds)} {back}" if grid_seconds else f"{text} {back}"
            for begin, end, text, back in _without_names(turns)
        }

    answers: list[str | None] = []
    errors: list[tuple[int, str]] = []
    turn_count = 0
    for place, (wanted, given) in enumerate(sessions):
        answers.append(repr(list(_without_names(given))) if given else None)
        errors += [(place, turn) for turn in rough(given) - rough(wanted)]
        turn_count += len(given)
    wrong = pd.Series([turn for _, turn in errors], np.array([place for place, _ in errors], np.intp), object)
    return Marks(_by_place(answers).dropna(), wrong, can_coincide=turn_count < MIN_DISTINCT_SCORES)


def row_marks(statistics: pd.DataFrame, losses: Floats) -> Marks:
    """For a task that names no answers: a row stands for its answer, and is wrong if another row was done better."""
    import pandas as pd

    names = [name for name in statistics.columns if name not in ("item", "group") and not name.startswith(ATTRIBUTE)]
    own = statistics[names].copy()
    numbers = own.select_dtypes(["number", "bool"]).astype(float).round(DECIMALS)
    own[numbers.columns] = numbers
    rows = pd.util.hash_pandas_object(own, index=False).to_numpy()
    if np.isnan(losses).all():
        # A correlation says nothing of one row. Labels would then agree where they are right, but fractions do not.
        return marks_of(rows, (numbers % 1 > 0).any(axis=1))
    return marks_of(rows, losses > np.nanmin(losses))


def without_unanswered(marks: Marks, blank: Marks) -> Marks:
    """Takes the `row_marks` of a submission and of an empty one. Items that two teams left out are no equal errors."""
    answered = marks.answers[marks.answers != blank.answers]
    errors = marks.errors[marks.errors.index.isin(answered.index)]
    # Where a row says only right or wrong, every error looks like an item that was left out.
    return marks if errors.empty and not answered.empty else Marks(answered, errors)


def _without_names(turns: Sequence[Segment]) -> Iterator[tuple[float, float, str, int]]:
    """In place of its speaker's name, a turn says how many turns ago that speaker last spoke."""
    last: dict[str, int] = {}
    for place, (begin, end, text, speaker) in enumerate(sorted(turns)):
        yield round(begin, 3), round(end, 3), _letters(text), place - last.get(speaker, place)
        last[speaker] = place


def _letters(text: str) -> str:
    return _NO_WORD.sub("", text.casefold())


def _by_place(cells: Iterable[Any]) -> pd.Series:
    import pandas as pd

    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return pd.Series(cells)
    return pd.Series(list(cells), dtype=object)
