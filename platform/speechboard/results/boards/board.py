"""A phase's leaderboard, derived from the evaluations of its active setup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from speechboard.challenges.models import Phase, Setup
from speechboard.results.boards.counting import COUNTED, LATE, roles
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.evaluation import Values
from speechboard_scoring.metrics import EQUAL_DIGITS, Metric
from speechboard_scoring.resampling import Interval, rank_ranges

_UNUSED = ("findings", "log", "due_at", "finished_at", "stage_began_at", "submission__description")

UNDESCRIBED = "undescribed"  # would count, but for the missing system description


@dataclass
class Row:
    team_id: int
    team: str
    affiliation: str
    system: str
    role: str
    submission_id: int
    received_at: datetime
    metrics: Values | None
    slices: dict[str, Values]
    certified: bool
    interval: Interval | None  # of the ranking metric
    rank: int | None = None
    rank_range: tuple[int, int] | None = None

    def score(self, key: str) -> float:
        """NaN if it is hidden or was not computed."""
        value = (self.metrics or {}).get(key)
        return float("nan") if value is None else value


@dataclass(frozen=True)
class Board:
    phase: Phase
    subset: str | None  # None while scores are hidden
    columns: list[Metric]  # the ranking metric first
    rows: list[Row]
    late: list[Row]

    @property
    def is_certified(self) -> bool:
        ranked = [row for row in self.rows if row.rank]
        return bool(ranked) and all(row.certified for row in ranked)

    @property
    def slice_values(self) -> list[str]:
        return sorted({value for row in self.rows for value in row.slices})

    def of_slice(self, value: str) -> "Board":
        """The same systems, ranked on one value of the slice alone."""
        rows = [
            replace(row, metrics=row.slices.get(value), slices={}, interval=None, rank_range=None) for row in self.rows
        ]
        metrics = self.phase.metrics
        return replace(
            self, late=[], columns=columns_of(metrics, (row.metrics for row in rows)), rows=_ranked(rows, metrics[0])
        )

    def sorted_by(self, key: str) -> list[Row]:
        metric = next((metric for metric in self.columns if metric.key == key), None)
        return sorted(self.rows, key=lambda row: _sort_key(row, metric)) if metric else self.rows


def build_board(access: Access, setup: Setup | None = None) -> Board:
    """Of the active setup, unless another is given for a preview."""
    phase, setup = access.phase, setup or access.phase.active_setup
    subset, role_of = access.subset(setup), roles(phase, setup)
    chosen = Evaluation.objects.filter(pk__in=role_of).select_related("submission__team", "certification")
    # The setup is fetched once and not with each row, since it lists the whole private subset.
    evaluations = {each.submission_id: each for each in chosen.defer(*_UNUSED).prefetch_related("setup")}
    rows = [_row(access, each, role_of[each.pk]) for each in evaluations.values()]
    if subset is None:
        listed = sorted((row for row in rows if row.role == COUNTED), key=lambda row: row.team.casefold())
        return Board(phase, None, [], listed, [])
    metrics = setup.metrics if setup else phase.metrics
    contenders = [row for row in rows if row.role == COUNTED]
    drawn = [each for row in contenders if (each := access.draws(evaluations[row.submission_id], metrics[0].key))]
    if drawn and len(drawn) == len(contenders):
        for row, span in zip(contenders, rank_ranges(drawn, metrics[0].better == "lower"), strict=True):
            row.rank_range = span
    return Board(
        phase,
        subset,
        columns_of(metrics, (row.metrics for row in rows)),
        _ranked([row for row in rows if row.role != LATE], metrics[0]),
        _ranked([row for row in rows if row.role == LATE], metrics[0]),
    )


def _row(access: Access, evaluation: Evaluation, role: str) -> Row:
    submission, team = evaluation.submission, evaluation.submission.team
    name = access.name_of(team)
    lacks_description = access.phase.challenge.requires_description and not team.description_key
    return Row(
        team_id=team.pk,
        team=name or team.alias,
        affiliation=team.affiliation if name else "",
        system=submission.system_name if name else "",
        role=UNDESCRIBED if role == COUNTED and lacks_description and access.phase.is_revealed else role,
        submission_id=submission.pk,
        received_at=submission.received_at,
        metrics=access.metrics(evaluation),
        slices=access.slices(evaluation),
        interval=access.intervals(evaluation).get(access.phase.task.ranking_key),
        certified=hasattr(evaluation, "certification") and evaluation.certification.agrees is True,
    )


def columns_of(metrics: Sequence[Metric], results: Iterable[Values | None]) -> list[Metric]:
    """The ranking metric, and each other one that was computed for some result."""
    computed = {key for values in results for key, value in (values or {}).items() if value is not None}
    return [metrics[0], *(metric for metric in metrics[1:] if metric.key in computed)]


def _ranked(rows: list[Row], metric: Metric) -> list[Row]:
    rows = sorted(rows, key=lambda row: (_sort_key(row, metric), row.submission_id))
    first_place: dict[float, int] = {}
    for place, row in enumerate((row for row in rows if row.role == COUNTED), 1):
        row.rank = first_place.setdefault(_sort_key(row, metric), place)
    return rows


def _sort_key(row: Row, metric: Metric) -> float:
    """The best score comes first, and a missing one last."""
    value = (row.metrics or {}).get(metric.key)
    if value is None:
        return float("inf")
    return round(value if metric.better == "lower" else -value, EQUAL_DIGITS)
