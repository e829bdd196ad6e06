"""A ranking across boards: those of a challenge, or of one track."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from speechboard.challenges.models import Challenge, Phase, Track
from speechboard.results.boards.board import Board
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.statistics.ranking import EQUAL_DIGITS, ranks

Scope = Challenge | Track

MEAN_RANK = Metric(
    "overall", Message("Mean rank"), Message("The weighted mean of a team's ranks."), mean("rank"), better="lower"
)


def overall_parts(scope: Scope, phases: Sequence[Phase]) -> list[Phase]:
    """Returns those of a challenge's phases that this ranking is made of."""
    own = [phase for phase in phases if isinstance(scope, Challenge) or phase.task.track_id == scope.pk]
    return [phase for phase in own if phase.overall_weight]


def overall_problem(scope: Scope, phases: Sequence[Phase]) -> str | None:
    """Tells the organizers why the overall ranking cannot be shown."""
    metrics = [phase.metrics[0] for phase in overall_parts(scope, phases)]
    name = _("The overall ranking")
    if isinstance(scope, Track):
        name = _('The overall ranking of "{track}"').format(track=scope.local.title)
    if scope.overall and not metrics:
        return _("{ranking} has no boards. Give some phases a weight in it.").format(ranking=name)
    kinds = {(metric.key, metric.better, metric.percent) for metric in metrics}  # Two programs may share a key.
    has_categories = any(phase.task.rule.categories for phase in overall_parts(scope, phases))
    if scope.overall == Challenge.Overall.WEIGHTED_MEAN and (len(kinds) > 1 or has_categories):
        problem = _("{ranking} cannot average different metrics. Use the mean rank, or change the weights.")
        return problem.format(ranking=name)
    return None


def overall_metric(scope: Scope, boards: Sequence[Board]) -> Metric:
    metric = boards[0].columns[0]
    by_rank = scope.overall == Challenge.Overall.MEAN_RANK
    return MEAN_RANK if by_rank else replace(metric, key="overall", label=Message("Mean {metric}", metric=metric.label))


def missing_board_rule(scope: Scope, team_count: int) -> str:
    """Says how `overall_standings` treats a team that a board does not rank."""
    if scope.overall == Challenge.Overall.MEAN_RANK:
        text = _("Where a team has no rank on a board, its mean takes rank {count}, the last place of all teams here.")
        return text.format(count=team_count)
    return _("Only the teams that have a rank on every one of these boards are ranked here.")


def overall_standings(scope: Scope, boards: Sequence[Board]) -> dict[int, tuple[int, float]]:
    """Returns each team's rank and value by its id, best first.

    By mean rank, a board that a team is not on places it last of all teams, so skipping one never helps.
    A mean of scores has no such worst value, and ranks only the teams that are on every board.
    """
    ranked = [{row.team_id: row for row in board.rows if row.rank} for board in boards]
    teams, metric = {team for rows in ranked for team in rows}, boards[0].columns[0]
    parts: dict[int, list[Any]]
    if scope.overall == Challenge.Overall.MEAN_RANK:
        by_board = [{team: row.rank for team, row in rows.items()} for rows in ranked]
        parts = {team: [places.get(team, len(teams)) for places in by_board] for team in teams}
    else:
        parts = {team: [rows[team].score(metric.key) for rows in ranked] for team in teams.intersection(*ranked)}
    weights = [board.phase.overall_weight for board in boards]
    values = {
        team: round(fmean(each, weights), EQUAL_DIGITS) for team, each in sorted(parts.items()) if None not in each
    }
    places = ranks(overall_metric(scope, boards), values.values())
    standings = {team: (rank, value) for rank, (team, value) in zip(places, values.items(), strict=True)}
    # Ties are listed by name, because ids would tell who registered first.
    name_of = {team: row.team for rows in ranked for team, row in rows.items()}
    return {team: standings[team] for team in sorted(standings, key=lambda team: (standings[team][0], name_of[team]))}
