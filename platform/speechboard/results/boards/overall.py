"""A challenge's ranking across its boards."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from speechboard.challenges.models import Challenge, Phase
from speechboard.results.boards.board import Board
from speechboard_scoring.metrics import EQUAL_DIGITS, Metric, mean

MEAN_RANK = Metric("overall", "Mean rank", "The weighted mean of a team's ranks.", mean("rank"), better="lower")


def overall_problem(challenge: Challenge, phases: Sequence[Phase]) -> str | None:
    """Why the challenge's overall ranking cannot be shown, in words for its organizers."""
    metrics = [phase.metrics[0] for phase in phases if phase.overall_weight]
    if challenge.overall and not metrics:
        return "The overall ranking has no boards. Give some phases a weight in it."
    if challenge.overall == Challenge.Overall.WEIGHTED_MEAN and len({metric.key for metric in metrics}) > 1:
        return "The overall ranking cannot average different metrics. Use the mean rank, or change the weights."
    return None


def overall_metric(challenge: Challenge, boards: Sequence[Board]) -> Metric:
    metric = boards[0].columns[0]
    by_rank = challenge.overall == Challenge.Overall.MEAN_RANK
    return MEAN_RANK if by_rank else replace(metric, key="overall", label=f"Mean {metric.label}")


def overall_standings(challenge: Challenge, boards: Sequence[Board]) -> dict[str, tuple[int, float]]:
    """Rank and value by team name, best first.

    By mean rank, a board that a team is not on places it last of all teams, so skipping one never helps.
    A mean of scores has no such worst value, and ranks only the teams that are on every board.
    """
    ranked = [{row.team: row for row in board.rows if row.rank} for board in boards]
    teams, key = {team for rows in ranked for team in rows}, boards[0].columns[0].key
    parts: dict[str, list[float]]
    if challenge.overall == Challenge.Overall.MEAN_RANK:
        ranks = [{team: row.rank for team, row in rows.items() if row.rank} for rows in ranked]
        last_place = len(teams)
        parts = {team: [by_team.get(team, last_place) for by_team in ranks] for team in teams}
    else:
        complete = teams.intersection(*ranked)
        parts = {team: [rows[team].score(key) for rows in ranked] for team in complete}
    weights = [board.phase.overall_weight for board in boards]
    values = {team: round(fmean(each, weights), EQUAL_DIGITS) for team, each in sorted(parts.items())}
    best_first = sorted(values.values(), reverse=overall_metric(challenge, boards).better == "higher")
    standings = {team: (best_first.index(value) + 1, value) for team, value in values.items()}
    return dict(sorted(standings.items(), key=lambda entry: entry[1][0]))
