from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.http.downloads import example_attachment
from speechboard.http.loading import load_phase
from speechboard.results.reports.history import history
from speechboard.results.visibility import access
from speechboard.submissions.quota import quota_of
from speechboard.submissions.resumable import discard, discardable_uploads
from speechboard.submissions.uploads import REPEATED, admit, submit
from speechboard.web.requests import SignedInRequest


class DetailsForm(forms.Form):
    system_name = forms.CharField(max_length=80, required=False, help_text="Shown on the leaderboard.")
    description = forms.CharField(
        label="Notes",
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="For your team and the organizers.",
    )


class UploadForm(DetailsForm):
    # An empty file is let through, so that it draws a finding like any other fault.
    file = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a file to upload."})
    check_only = forms.BooleanField(required=False)


def example(request: HttpRequest, phase_id: int) -> FileResponse:
    return example_attachment(access(request.user, load_phase(request.user, phase_id)))


@login_required
def upload(request: SignedInRequest, phase_id: int) -> HttpResponse:
    phase = load_phase(request.user, phase_id)
    if request.method != "POST":
        return _page(request, phase, UploadForm())
    if "discard" in request.POST:
        for unfinished in discardable_uploads(request.user, access(request.user, phase).team):
            discard(unfinished)
        return redirect(request.path)
    # The page's script sends files by tus. This is the way without it.
    form, status, began = UploadForm(request.POST, request.FILES), 400, timezone.now()
    if form.is_valid():
        try:
            submission = submit(request.user, phase, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            status = refusal.status
        else:
            if submission.received_at < began:
                messages.info(request, REPEATED)
            return redirect(submission)
    return _page(request, phase, form, status)


def _page(request: SignedInRequest, phase: Phase, form: UploadForm, status: int = 200) -> HttpResponse:
    now, allowed = timezone.now(), access(request.user, phase)
    team, obstacle = allowed.team, ""
    try:
        team = admit(request.user, phase, now)
    except Refused as refusal:
        obstacle = str(refusal)
    entries = history(allowed, team) if team else []
    context = {
        "challenge": phase.challenge,
        "phase": phase,
        "team": team,
        "access": allowed,
        "deadline": team.deadline(phase) if team else phase.deadline,
        "is_late": phase.is_late(now),
        "obstacle": obstacle,
        "form": form,
        "quota": quota_of(team, phase, now) if team else None,
        "history": entries,
        "unfinished": discardable_uploads(request.user, allowed.team),
    }
    return render(request, "uploads/upload.html", context, status=status)
