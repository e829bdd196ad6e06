"""The ranking metric over time: a phase's best score, and a team's own scores."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db.models.fields.json import KeyTransform

from speechboard.core.jobs import Status
from speechboard.results.boards.board import Board
from speechboard.results.boards.counting import COUNTED
from speechboard.results.reports.history import Entry
from speechboard.results.visibility import Access, feedback_subset
from speechboard.submissions.models import Evaluation, Submission
from speechboard.teams.models import Team
from speechboard_scoring.metrics import EQUAL_DIGITS, Metric

MOST_POINTS = 200  # more cannot be told apart in a chart

T = TypeVar("T")


@dataclass(frozen=True)
class Point:
    moment: datetime
    value: float
    label: str


@dataclass(frozen=True)
class Timeline:
    metric: Metric
    records: list[Point]  # each better than all before it
    others: list[Point]
    end: datetime  # of the last submission
    counted_only: bool = False


def best_over_time(access: Access, board: Board) -> Timeline | None:
    """Of approved teams' submissions in time. `board` is the whole one that `access` gives, not a slice of it."""
    phase, setup = access.phase, access.phase.active_setup
    if board.subset is None:
        return None
    metric = board.columns[0]
    if board.subset != feedback_subset(phase, setup):
        # These scores were hidden while teams submitted, and a reveal gives out only those on the board.
        rows = [row for row in board.rows if row.role == COUNTED]
        scores = [(row, (row.metrics or {}).get(metric.key)) for row in sorted(rows, key=lambda row: row.received_at)]
        records = [Point(row.received_at, value, row.team) for row, value in _records(scores, metric)]
        return Timeline(metric, records, [], scores[-1][0].received_at, counted_only=True) if records else None

    in_order = list(
        Evaluation.objects.filter(setup=setup, status=Status.SCORED, submission__is_late=False)
        .filter(submission__team__status=Team.Status.APPROVED, submission__team__is_baseline=False)
        .order_by("submission__received_at", "submission_id")
        .values_list("submission_id", KeyTransform(metric.key, KeyTransform(board.subset, "metrics")))
    )
    best = _records(in_order, metric)
    if not best:
        return None
    last = in_order[-1][0]
    sent = Submission.objects.select_related("team").in_bulk([last, *(pk for pk, _ in best)])
    records = [
        Point(sent[pk].received_at, value, access.name_of(sent[pk].team) or sent[pk].team.alias) for pk, value in best
    ]
    return Timeline(metric, records, [], sent[last].received_at)


def team_progress(access: Access, history: Iterable[Entry]) -> Timeline | None:
    """A late submission is shown, but sets no record."""
    metric, setup_id = access.phase.metrics[0], access.phase.active_setup_id
    points, in_time = [], []
    for entry in sorted(history, key=lambda entry: entry.submission.received_at):
        sent, value = entry.submission, (entry.metrics or {}).get(metric.key)
        if value is not None and entry.evaluation.setup_id == setup_id:
            points.append(Point(sent.received_at, value, f"{sent.label} (late)" if sent.is_late else sent.label))
            in_time.append(None if sent.is_late else value)
    if not points:
        return None
    records = [point for point, _ in _records(zip(points, in_time, strict=True), metric)]
    return Timeline(metric, records, _thinned([each for each in points if each not in records]), points[-1].moment)


def _records(scores: Iterable[tuple[T, float | None]], metric: Metric) -> list[tuple[T, float]]:
    sign = -1 if metric.better == "lower" else 1
    best, found = -math.inf, []
    for item, value in scores:
        if value is not None and sign * value > best + 10**-EQUAL_DIGITS:
            best = sign * value
            found.append((item, value))
    return _thinned(found)


def _thinned(items: Sequence[T]) -> list[T]:
    """Evenly, keeping the first and the last."""
    if len(items) <= MOST_POINTS:
        return list(items)
    return [items[place * (len(items) - 1) // (MOST_POINTS - 1)] for place in range(MOST_POINTS)]
