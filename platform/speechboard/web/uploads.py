from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.http.arrival import last_byte_of
from speechboard.http.downloads import example_attachment
from speechboard.http.loading import load_phase
from speechboard.http.refusals import refusal_response
from speechboard.results.reports.history import history
from speechboard.results.visibility import access
from speechboard.submissions.uploads.declarations import PREFIX, attach, declaration_questions
from speechboard.submissions.uploads.quota import quota_of, refusals_left
from speechboard.submissions.uploads.resumable import discard, discardable_uploads
from speechboard.submissions.uploads.submitting import REPEATED, admit, submit
from speechboard.teams.registration import team_of, why_not_register
from speechboard.web.questions import LinesField, QuestionsForm
from speechboard.web.requests import SignedInRequest
from speechboard_scoring.messages import translated


class DetailsForm(forms.Form):
    system_name = forms.CharField(
        label=gettext_lazy("System name"),
        max_length=80,
        required=False,
        help_text=gettext_lazy("Shown on the leaderboard."),
    )
    description = LinesField(
        label=gettext_lazy("Notes"),
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("For your team and the organizers."),
    )


class DeclarationsForm(QuestionsForm):
    PREFIX = PREFIX


class UploadForm(DeclarationsForm, DetailsForm):
    # An empty file is let through, so that it draws a finding like any other fault.
    file = forms.FileField(allow_empty_file=True, error_messages={"required": gettext_lazy("Choose a file to upload.")})
    check_only = forms.BooleanField(required=False)

    def __init__(self, request: SignedInRequest, phase: Phase, *sent: Any) -> None:
        super().__init__(*sent)
        is_baseline = team_of(request.user, phase.challenge) is None
        self.ask(declaration_questions(phase.challenge), optional=is_baseline or "check_only" in self.data)


def example(request: HttpRequest, phase_id: int) -> FileResponse:
    return example_attachment(access(request.user, load_phase(request.user, phase_id)))


@login_required
def upload(request: SignedInRequest, phase_id: int) -> HttpResponse:
    phase = load_phase(request.user, phase_id)
    if request.method != "POST":
        return _page(request, phase, UploadForm(request, phase))
    if "discard" in request.POST:
        for unfinished in discardable_uploads(request.user, access(request.user, phase).team):
            discard(unfinished)
        return redirect(request.path)
    # The page's script sends files by tus. A browser without the script posts this form.
    form, status = UploadForm(request, phase, request.POST, request.FILES), 400
    received_at = last_byte_of(request) or timezone.now()
    if form.is_valid():
        try:
            details = {name: form.cleaned_data[name] for name in form.base_fields}
            submission = submit(request.user, phase, **details, received_at=received_at, declarations=form.replies())
        except Refused as refusal:
            form.add_error(None, str(refusal))
            status = refusal.status
        else:
            if submission.received_at < received_at:
                messages.info(request, translated(REPEATED))
            return redirect(submission)
    return _page(request, phase, form, status)


@login_required
@require_POST
def attach_file(request: SignedInRequest, phase_id: int) -> JsonResponse:
    """The page's script sends a declaration's file here, ahead of the upload that names it."""
    phase, file = load_phase(request.user, phase_id), request.FILES.get("file")
    try:
        if file is None:
            raise Refused(_("Choose a file."))
        team = admit(request.user, phase, last_byte_of(request) or timezone.now())
        return JsonResponse({"id": attach(team, file).sha256})
    except Refused as refusal:
        return refusal_response(refusal)


def _page(request: SignedInRequest, phase: Phase, form: UploadForm, status: int = 200) -> HttpResponse:
    now, allowed = timezone.now(), access(request.user, phase)
    team, obstacle = allowed.team, ""
    try:
        team = admit(request.user, phase, now)
    except Refused as refusal:
        obstacle = str(refusal)
    # Someone who cannot register is not told to.
    why_no_team = "" if team or allowed.is_organizer else why_not_register(request.user, phase.challenge)
    context = {
        "challenge": phase.challenge,
        "phase": phase,
        "team": team,
        "access": allowed,
        "deadline": team.deadline(phase) if team else phase.deadline,
        "is_late": phase.is_late(now),
        "obstacle": translated(why_no_team) or obstacle,
        "may_register": phase.takes_uploads and not why_no_team,
        "form": form,
        "quota": quota_of(team, phase, now) if team and not obstacle else None,
        "refusals_left": refusals_left(team, phase, now) if team else None,
        "history": history(allowed, team) if team else [],
        "unfinished": discardable_uploads(request.user, allowed.team),
    }
    return render(request, "uploads/upload.html", context, status=status)
