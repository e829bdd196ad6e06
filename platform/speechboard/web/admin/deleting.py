"""Deleting a challenge, once its title has been typed."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from speechboard.challenges.models import Challenge, Phase, Setup
from speechboard.core.errors import Refused
from speechboard.submissions.deleting import delete_challenge
from speechboard.submissions.models import Submission
from speechboard.web.requests import SignedInRequest, admin_page
from speechboard_scoring.messages import translated


def confirm_deletion(request: SignedInRequest, challenge: Challenge | None) -> HttpResponse:
    if challenge is None:
        raise Http404
    problem = ""
    if request.method == "POST":
        try:
            delete_challenge(request.user, challenge, request.POST.get("title", ""))
        except Refused as refusal:
            problem = translated(refusal)
        else:
            done = _('"{challenge}" is deleted. Its files leave the storage within moments.')
            messages.success(request, done.format(challenge=challenge))
            return redirect("admin:index" if request.user.is_organizer else "home")
    phases = Phase.objects.of([challenge])
    context = {
        "title": _("Delete {challenge}?").format(challenge=challenge),
        "challenge": challenge,
        "problem": problem,
        "is_running": not challenge.is_draft and any(phase.takes_uploads for phase in phases),
        "counts": {
            "teams": challenge.teams.filter(is_baseline=False).count(),
            "submissions": Submission.objects.filter(team__challenge=challenge).count(),
            "references": Setup.objects.filter(phase__in=phases).values("reference_key").order_by().distinct().count(),
            "data_files": challenge.data_files.count(),
        },
    }
    return admin_page(request, "delete_challenge", context)
