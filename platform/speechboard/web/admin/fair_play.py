"""The page that shows a challenge's organizers similar submissions and similar accounts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import Challenge, Phase
from speechboard.results.organizer.copies import Pair, alike_pairs, coverage
from speechboard.results.organizer.doubles import likely_doubles
from speechboard.results.visibility import access
from speechboard.submissions.models import Submission, Void
from speechboard.web.admin.scoped import own
from speechboard.web.requests import SignedInRequest, admin_page
from speechboard_scoring.statistics.copies import Verdict
from speechboard_scoring.statistics.metrics import Metric

PAIRS_A_PAGE = 50
MAX_EXPLAINED = 50
EXPLANATIONS: dict[str, object] = {
    Verdict.EXAMPLE: gettext_lazy("These teams sent the example file, or nearly its answers."),
    Verdict.BASELINE: gettext_lazy("These teams sent the answers of your baseline, or nearly those."),
    Verdict.BLANK: gettext_lazy("These teams sent no answers, or the same answer for every item."),
    Verdict.CHANCE: gettext_lazy("These teams sent the same answers, but with too few errors to rule out chance."),
}


@dataclass(frozen=True)
class Side:
    submission: Submission
    metric: Metric
    score: str
    is_void: bool
    compares_answers: bool  # Otherwise its task keeps only a result for each item.


def fair_play(request: SignedInRequest, challenge_id: int) -> HttpResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    phases = {phase.pk: phase for phase in Phase.objects.of([challenge])}
    pairs = alike_pairs(challenge)
    page = Paginator([pair for pair in pairs if pair.is_lead], PAIRS_A_PAGE).get_page(request.GET.get("page"))
    sides = _sides(request, phases, {sent.pk for pair in page for sent in (pair.earlier, pair.later)})
    # Several teams that sent one file make one entry.
    by_first: dict[int, list[tuple[Pair, Side]]] = {}
    for pair in page:
        by_first.setdefault(pair.earlier.pk, []).append((pair, sides[pair.later.pk]))
    explained = _explained(challenge, phases, [pair for pair in pairs if not pair.is_lead])
    context = {
        "title": _("{challenge}: fair play").format(challenge=challenge),
        "challenge": challenge,
        "coverage": coverage(challenge),
        "page": page,
        "leads": [(sides[first], later) for first, later in by_first.items()],
        "doubles": likely_doubles(challenge),
        "explained": explained[:MAX_EXPLAINED],
        "not_shown": len(explained[MAX_EXPLAINED:]),
    }
    return admin_page(request, "fair_play", context)


def _sides(request: SignedInRequest, phases: dict[int, Phase], ids: Iterable[int]) -> dict[int, Side]:
    submissions = list(Submission.objects.filter(pk__in=ids).select_related("team").prefetch_related("evaluations"))
    sides = {}
    for phase in (phases[pk] for pk in {each.phase_id for each in submissions}):
        seen, void, setup = access(request.user, phase), Void.ids_in(phase), phase.active_setup
        metric, task = phase.metrics[0], phase.task
        compares_answers = task.scorer.has_own_marks and not task.takes_program
        for submission in (each for each in submissions if each.phase_id == phase.pk):
            submission.phase = phase
            evaluation, values = submission.evaluation, None
            if setup and evaluation.setup_id == setup.pk:
                evaluation.setup = setup
                values = seen.metrics(evaluation)
            score = metric.format(values.get(metric.key)) if values else ""
            sides[submission.pk] = Side(submission, metric, score, submission.pk in void, compares_answers)
    return sides


def _explained(challenge: Challenge, phases: dict[int, Phase], pairs: Sequence[Pair]) -> list[dict[str, object]]:
    """Each entry names one submission of each team."""
    groups: dict[tuple[int, str, int], dict[int, int]] = {}
    for pair in pairs:
        key = pair.later.phase, pair.verdict, pair.earlier.pk if pair.verdict == Verdict.CHANCE else 0
        for sent in (pair.earlier, pair.later):
            groups.setdefault(key, {}).setdefault(sent.team, sent.pk)
    names = dict(challenge.teams.values_list("pk", "name"))
    return [
        {
            "phase": phases[phase],
            "why": EXPLANATIONS[verdict],
            "sent": [(names[team], submission) for team, submission in by_team.items()],
        }
        for (phase, verdict, _first), by_team in sorted(groups.items(), key=lambda entry: entry[0][2])
    ]
