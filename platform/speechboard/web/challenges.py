from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from speechboard.challenges.models import Challenge, Phase
from speechboard.http.loading import load_challenge
from speechboard.results.boards.leaders import leader_of, task_leaders
from speechboard.results.exports.citations import challenge_entry
from speechboard.results.visibility import visible_pages
from speechboard.teams.models import Team
from speechboard.teams.registration import team_of
from speechboard.web.requests import origin_of

MAX_LEADERS = 4


def home(request: HttpRequest) -> HttpResponse:
    challenges = Challenge.objects.visible_to(request.user)
    phases = list(Phase.objects.of(challenges))
    cards = []
    for each in challenges:
        own = [phase for phase in phases if phase.challenge.pk == each.pk]
        states = {phase.state for phase in own}
        cards.append(
            {
                "challenge": each,
                "state": "open" if "open" in states else "closed" if states == {"closed"} else "upcoming",
                "tasks": list(dict.fromkeys(phase.task.local.title for phase in own)),
                "leaders": task_leaders(request.user, own, MAX_LEADERS),
                "has_tracks": len({phase.task.track_id for phase in own}) > 1,
                "teams": each.teams.filter(status=Team.Status.APPROVED, is_baseline=False).count(),
                "deadline": min((p.deadline for p in own if p.deadline and p.state == "open"), default=None),
            }
        )
    return render(request, "challenges/home.html", {"cards": cards})


def challenge(request: HttpRequest, slug: str) -> HttpResponse:
    found = load_challenge(request.user, slug)
    phases = list(Phase.objects.of([found]))
    context = {
        "challenge": found,
        "page": visible_pages(request.user, found).first(),
        "phases": phases,
        "leaders": {phase.pk: leader_of(request.user, phase) for phase in phases},
        "team": team_of(request.user, found),
        "citation": challenge_entry(found, origin_of(request)),
    }
    return render(request, "challenges/challenge.html", context)


def page(request: HttpRequest, slug: str, page_slug: str) -> HttpResponse:
    found = load_challenge(request.user, slug)
    context = {"challenge": found, "page": get_object_or_404(visible_pages(request.user, found), slug=page_slug)}
    return render(request, "challenges/page.html", context)
