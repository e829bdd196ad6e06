"""Which of a team's submissions counts, and which others stand on the board."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from urllib.parse import urldefrag

import numpy as np

from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import Status
from speechboard.display.rows import BASELINE, CONTRASTIVE, COUNTED, LATE
from speechboard.results.boards.scores import Scores, scores_of
from speechboard.results.visibility import feedback_subset, final_subset
from speechboard.submissions.models import Choice, Evaluation, SystemLinks, Void
from speechboard.teams.models import Team
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.slicing import Places

MAX_PAPERS = 5


def counts_best(phase: Phase) -> bool:
    """Under a rule, which of two submissions is better depends on more than their own ranking metric."""
    is_seen = feedback_subset(phase, phase.active_setup) is not None and not phase.task.rule.keys
    return phase.counting == Phase.Counting.BEST and is_seen and phase.metrics[0].better is not None


def contending(phase: Phase, scores: Scores, team: Team | None = None, *, late: bool = False) -> Scores:
    """Keeps the scores of approved teams, or of the named one of them, that are not void and have a value."""
    teams = (Team.objects.filter(pk=team.pk) if team else phase.challenge.teams).filter(status=Team.Status.APPROVED)
    of_teams = np.isin(scores["team"], list(teams.filter(is_baseline=False).values_list("pk", flat=True)))
    is_void = np.isin(scores["submission"], list(Void.ids_in(phase)))
    return scores.compress(of_teams & ~is_void & ~np.isnan(scores["value"]) & (scores["is_late"] == late))


def roles(phase: Phase, setup: Setup | None, team: Team | None = None) -> dict[int, str]:
    """Returns the evaluations that stand on the board, by id, each with its role."""
    metric = _main_metric(phase, setup)
    # "Best" goes by what teams saw before the reveal, and does so afterwards too. Choosing by a hidden
    # score would leak it, and would reward the teams that sent the most.
    seen = feedback_subset(phase, setup) if counts_best(phase) else None
    in_time = contending(phase, scores_of(setup, metric.key, seen, team), team)
    precedence = _precedence(phase, in_time, team)
    found = dict.fromkeys(in_time["evaluation"][precedence < 0].tolist(), CONTRASTIVE)
    found |= dict.fromkeys(_of_each_team(in_time, metric if seen else None, precedence), COUNTED)
    if phase.is_revealed:
        late = late_scores(phase, setup, team)
        found |= dict.fromkeys(
            _of_each_team(late, metric if metric.better else None, _precedence(phase, late, team)), LATE
        )
    return found | dict.fromkeys(_baselines(phase, setup, team), BASELINE)


def benchmark_roles(phase: Phase, setup: Setup | None) -> dict[int, str]:
    """Returns the contest's counted entries and baselines, and a team's best late submission for each of its papers."""
    found = {pk: role for pk, role in roles(phase, setup).items() if role in (COUNTED, BASELINE)}
    metric, late = phase.metrics[0], late_scores(phase, setup)
    urls = SystemLinks.objects.filter(submission__phase=phase).values_list("submission", "paper_url")
    paper_of = {submission: urldefrag(url).url.rstrip("/") for submission, url in urls}
    # Every row moves the others' mean ranks, so a team could gain by sending poor ones.
    most = 1 if phase.task.rule.has_several_metrics else MAX_PAPERS
    best_first = (
        np.argsort(-late["value"] * direction(metric), kind="stable") if metric.better else np.arange(len(late))[::-1]
    )
    papers: defaultdict[int, set[str]] = defaultdict(set)
    for team, submission, evaluation in late[best_first][["team", "submission", "evaluation"]].tolist():
        if len(papers[team]) < most and (paper := paper_of.get(submission, "")) not in papers[team]:
            papers[team].add(paper)
            found[evaluation] = COUNTED
    return found


def late_scores(phase: Phase, setup: Setup | None, team: Team | None = None) -> Scores:
    """These are of the final subset, so ask for them only once the phase is revealed."""
    scores = scores_of(setup, _main_metric(phase, setup).key, final_subset(setup), team)
    return contending(phase, scores, team, late=True)


def _main_metric(phase: Phase, setup: Setup | None) -> Metric:
    """Under another setup, as in a preview, another program may rank by another metric."""
    return (setup if setup and setup.pk != phase.active_setup_id else phase).metrics[0]


def _precedence(phase: Phase, scores: Scores, team: Team | None) -> Places:
    """The newest primary submission stands highest, and a contrastive one counts only if there is no other."""
    choices = Choice.objects.filter(submission__phase=phase)
    marks = (choices.filter(submission__team=team) if team else choices).values_list("submission", "role", "pk")
    of_marked = {submission: pk if role == Choice.Role.PRIMARY else -1 for submission, role, pk in marks}
    precedence, is_marked = np.zeros(len(scores), np.intp), np.isin(scores["submission"], list(of_marked))
    precedence[is_marked] = [of_marked[submission] for submission in scores["submission"][is_marked]]
    return precedence


def _of_each_team(scores: Scores, best_by: Metric | None, precedence: Places) -> list[int]:
    """Within a team's highest precedence, picks the best (the earlier of two equals) or, with no metric, the latest."""
    places = np.arange(len(scores))
    preference = [places] if best_by is None else [-places, scores["value"] * direction(best_by)]
    order = np.lexsort([*preference, precedence, scores["team"]])
    is_last_of_team = np.diff(scores["team"][order], append=-1) != 0
    return scores["evaluation"][order[is_last_of_team]].tolist()


def _baselines(phase: Phase, setup: Setup | None, team: Team | None) -> Iterable[int]:
    """Returns the last baseline of each name. One that took part in a revealed ranking stays beside a later one."""
    organizers = phase.challenge.teams.filter(is_baseline=True, status=Team.Status.APPROVED).first()
    if organizers is None or team not in (None, organizers):
        return []
    scored = Evaluation.objects.filter(setup=setup, status=Status.SCORED, submission__team=organizers)
    in_order = scored.exclude(submission__in=Void.submissions_in(phase)).order_by("submission_id")
    rule, found = phase.task.rule, in_order.values_list("submission__system_name", "submission__received_at", "pk")
    return {(name, baseline_takes_part(phase, rule, moment)): pk for name, moment, pk in found}.values()


def baseline_takes_part(phase: Phase, rule: RankingRule, received_at: datetime) -> bool:
    """A baseline that comes after the reveal must not change who wins."""
    return rule.baselines and (phase.reveal_at is None or received_at <= phase.reveal_at)
