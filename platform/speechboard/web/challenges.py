from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from speechboard.challenges.models import Phase
from speechboard.http.loading import load_challenge
from speechboard.results.boards.leaders import leader_of
from speechboard.results.exports.citations import challenge_entry
from speechboard.results.visibility import visible_pages
from speechboard.teams.registration import team_of
from speechboard.web.requests import origin_of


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
