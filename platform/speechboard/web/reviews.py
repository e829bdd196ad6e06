"""A reviewer's pages. They are outside the admin, so that no list or form there can show a reviewer anything."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _

from speechboard.challenges.changes import consent_to
from speechboard.challenges.models import Challenge
from speechboard.teams.models import SystemDescription
from speechboard.teams.reviewers import may_review
from speechboard.web.admin.review_form import ReviewForm
from speechboard.web.requests import SignedInRequest


@login_required
def reviews(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = _load(request, slug)
    waiting_first = sorted(_descriptions(challenge), key=lambda each: each.state != each.State.RECEIVED)
    return render(request, "teams/reviews.html", {"challenge": challenge, "descriptions": waiting_first})


@login_required
def review(request: SignedInRequest, slug: str, team_id: int, task_id: int) -> HttpResponse:
    challenge = _load(request, slug)
    found = _descriptions(challenge).filter(team=team_id, task=task_id)
    if request.method != "POST":
        form = ReviewForm(instance=get_object_or_404(found))
    else:
        with transaction.atomic():
            challenge.lock()
            form = ReviewForm(request.POST, instance=get_object_or_404(found))
            if form.is_valid():
                if form.decide(request.user):
                    messages.success(request, _("Your decision is saved, and the team can read it."))
                else:
                    messages.info(request, _("You changed nothing, so nothing was saved."))
                return redirect("reviews", slug)
    context = {
        "challenge": challenge,
        "description": form.instance,
        "form": form,
        "consent": consent_to(form.questions),
    }
    return render(request, "teams/review.html", context)


def _load(request: SignedInRequest, slug: str) -> Challenge:
    """A reviewer may be named while the challenge is a draft, and follow the link in that mail."""
    challenge = get_object_or_404(Challenge, slug=slug)
    if not may_review(request.user, challenge):
        raise Http404
    return challenge


def _descriptions(challenge: Challenge) -> QuerySet[SystemDescription]:
    return SystemDescription.objects.filter(team__challenge=challenge).select_related("team", "task__track")


urlpatterns = [
    path("challenges/<slug:slug>/reviews/", reviews, name="reviews"),
    path("challenges/<slug:slug>/reviews/<int:team_id>/<int:task_id>/", review, name="review"),
]
