"""Which of a team's submissions counts, and which others stand on the board."""

from typing import NamedTuple

from django.db.models import QuerySet, Value
from django.db.models.fields.json import KeyTransform

from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import Status
from speechboard.results.visibility import feedback_subset, final_subset
from speechboard.submissions.models import Choice, Evaluation
from speechboard.teams.models import Team

COUNTED, CONTRASTIVE, BASELINE, LATE = "counted", "contrastive", "baseline", "late"


class _Candidate(NamedTuple):
    pk: int
    team: int
    choice: str | None
    choice_id: int | None  # greater for a later choice
    preference: tuple[float, int]  # the greater wins


def counts_best(phase: Phase) -> bool:
    return phase.counting == Phase.Counting.BEST and feedback_subset(phase, phase.active_setup) is not None


def roles(phase: Phase, setup: Setup | None, team: Team | None = None) -> dict[int, str]:
    """The evaluations that stand on the board, by id, each with its role."""
    scored = Evaluation.objects.filter(setup=setup, status=Status.SCORED)
    scored = (
        scored.filter(submission__team=team) if team else scored.filter(submission__team__status=Team.Status.APPROVED)
    )
    of_teams = scored.filter(submission__team__is_baseline=False)

    # "Best" goes by what teams saw before the reveal, and does so afterwards too. Choosing by a hidden
    # score would leak it, and would reward the teams that sent the most.
    seen = feedback_subset(phase, setup) if counts_best(phase) else None
    in_time = _candidates(phase, of_teams.filter(submission__is_late=False), seen)
    found = {each.pk: CONTRASTIVE for each in in_time if each.choice == CONTRASTIVE}
    found |= dict.fromkeys(_best_of_each_team(in_time), COUNTED)
    late = _candidates(phase, of_teams.filter(submission__is_late=True), final_subset(setup))
    found |= dict.fromkeys(_best_of_each_team(late) if phase.is_revealed else (), LATE)

    baselines = scored.filter(submission__team__is_baseline=True).order_by("submission_id")
    return found | dict.fromkeys(dict(baselines.values_list("submission__system_name", "pk")).values(), BASELINE)


def _candidates(phase: Phase, evaluations: QuerySet[Evaluation], subset: str | None) -> list[_Candidate]:
    """The better score on `subset` is preferred, and the earlier of two equals. Without a subset, the latest is."""
    metric = phase.metrics[0]
    sign = -1 if metric.better == "lower" else 1
    score = KeyTransform(metric.key, KeyTransform(subset, "metrics")) if subset else Value(0)
    in_order = evaluations.order_by("submission__received_at", "submission_id").values_list(
        "pk", "submission__team_id", "submission__choice__role", "submission__choice__id", score
    )
    return [
        _Candidate(pk, team, choice, choice_id, (sign * value, -place) if subset else (0, place))
        for place, (pk, team, choice, choice_id, value) in enumerate(in_order)
        if value is not None
    ]


def _best_of_each_team(candidates: list[_Candidate]) -> list[int]:
    best_last = sorted(candidates, key=lambda candidate: (_standing(candidate), candidate.preference))
    return list({candidate.team: candidate.pk for candidate in best_last}.values())


def _standing(candidate: _Candidate) -> int:
    """The newest primary one is highest, and a contrastive one counts only if there is no other."""
    if candidate.choice == Choice.Role.PRIMARY:
        return candidate.choice_id or 0
    return -1 if candidate.choice == Choice.Role.CONTRASTIVE else 0
