"""The ranking metric over time: a phase's best score, and a team's own scores."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import TypeVar

import numpy as np
from django.utils.translation import gettext as _

from speechboard.results.boards.board import Board
from speechboard.results.boards.counting import contending, late_scores
from speechboard.results.boards.scores import scores_of
from speechboard.results.reports.history import Entry
from speechboard.results.visibility import Access, feedback_subset
from speechboard.teams.models import Team
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction, merit

MAX_POINTS = 200  # More cannot be told apart in a chart.

T = TypeVar("T")


@dataclass(frozen=True)
class Point:
    moment: datetime
    value: float
    label: str


@dataclass(frozen=True)
class Timeline:
    metric: Metric
    records: list[Point]  # Each is better than all before it.
    others: list[Point]
    end: datetime  # The last submission came then.
    zone: tzinfo
    counted_only: bool = False


def best_over_time(access: Access, board: Board) -> Timeline | None:
    """Follows approved teams' submissions, and late ones only on a benchmark. `board` must be whole, not a slice."""
    phase, setup = access.phase, access.phase.active_setup
    if board.subset is None or board.has_rule:  # Under a rule, a record of one metric makes nobody the leader.
        return None
    metric, zone = board.columns[0], phase.challenge.zone
    scores = contending(phase, scores_of(setup, metric.key, board.subset))
    # If these scores were hidden while teams submitted, the reveal has given out only those on the board.
    counted_only = board.subset != feedback_subset(phase, setup)
    if counted_only or board.is_benchmark:
        scores = scores.compress(np.isin(scores["submission"], [row.submission_id for row in board.rows if row.rank]))
    if board.is_benchmark:
        scores = np.concatenate([scores, late_scores(phase, setup)])
    if not len(scores):
        return None
    signed = scores["value"] * direction(metric)
    unbeaten = scores[signed == np.maximum.accumulate(signed)]  # Only these few are gone through in Python.
    best = _records(((each, float(each["value"])) for each in unbeaten), metric)
    teams = Team.objects.in_bulk({int(each["team"]) for each, _ in best})
    names = {pk: access.name_of(team) or team.alias for pk, team in teams.items()}
    records = [Point(datetime.fromtimestamp(each["received"], UTC), value, names[each["team"]]) for each, value in best]
    return Timeline(metric, records, [], datetime.fromtimestamp(scores["received"][-1], UTC), zone, counted_only)


def team_progress(access: Access, history: Iterable[Entry]) -> Timeline | None:
    """A late submission is shown, but sets no record."""
    metric, setup_id = access.phase.metrics[0], access.phase.active_setup_id
    points, in_time = [], []
    for entry in sorted(history, key=lambda entry: entry.submission.received_at):
        sent, value = entry.submission, (entry.metrics or {}).get(metric.key)
        if value is not None and entry.evaluation.setup_id == setup_id and not entry.void:
            name = _("{name} (late)").format(name=sent.label) if sent.is_late else sent.label
            points.append(Point(sent.received_at, value, name))
            in_time.append(None if sent.is_late else value)
    if not points:
        return None
    records = [point for point, _ in _records(zip(points, in_time, strict=True), metric)]
    others = _thinned([each for each in points if each not in records])
    return Timeline(metric, records, others, points[-1].moment, access.phase.challenge.zone)


def _records(scores: Iterable[tuple[T, float | None]], metric: Metric) -> list[tuple[T, float]]:
    best, found = -math.inf, []
    for item, value in scores:
        if value is not None and merit(metric, value) > best:
            best = merit(metric, value)
            found.append((item, value))
    return _thinned(found)


def _thinned(items: Sequence[T]) -> list[T]:
    """Drops items evenly, but keeps the first and the last."""
    if len(items) <= MAX_POINTS:
        return list(items)
    return [items[place * (len(items) - 1) // (MAX_POINTS - 1)] for place in range(MAX_POINTS)]
