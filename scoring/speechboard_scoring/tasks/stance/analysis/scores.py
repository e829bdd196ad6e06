"""The scores that curves, violins and tests are made of."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy.stats import mannwhitneyu

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import known
from speechboard_scoring.tasks.stance.dimensions import Dimension


@dataclass(frozen=True)
class Basis:
    suffix: str  # File names end in it.
    column: str
    label: str
    limit: int  # Scores lie between this and its negative.
    speakers: str
    by_role: str  # This is the title of its violins.

    def rows(self, statistics: pd.DataFrame, dimension: str) -> pd.DataFrame:
        """Returns the speakers that count, each with its `value`, which is NaN for one without a score."""
        rows = statistics[statistics["dimension"] == dimension]
        if self is PAPER:
            rows = rows[rows["kept"] == 1]
        return rows.assign(value=rows[self.column].astype(float))


RANKING = Basis("", "score", Message("Score"), 2, Message("the speakers that have a score"), Message("score by role"))
PAPER = Basis(
    "-paper",
    "signed_probability",
    Message("Signed probability"),
    1,
    Message("the speakers that the paper's metrics cover"),
    Message("signed probability by role"),
)


def full_name(name: str, dimension: Dimension) -> str:
    return Message("{dimension_id} {title}", dimension_id=name, title=dimension.shown_title)


class PoleTest(NamedTuple):
    positive: int  # These two count speakers.
    negative: int
    u: float | None
    p_value: float | None

    @property
    def p_text(self) -> str:
        if self.p_value is None:
            return "–"
        return "< 0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"


def compare_poles(rows: pd.DataFrame) -> PoleTest:
    """Runs Mann–Whitney's two-sided test, as StanceBench's notebook calls it."""
    positive, negative = (rows["value"][rows["positive"] == pole].dropna() for pole in (1, 0))
    if positive.empty or negative.empty:
        return PoleTest(len(positive), len(negative), None, None)
    u, p_value = mannwhitneyu(positive, negative, alternative="two-sided")
    return PoleTest(len(positive), len(negative), float(u), known(p_value))
