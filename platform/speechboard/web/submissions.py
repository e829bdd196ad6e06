from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechboard.challenges.audit import audit
from speechboard.core.errors import Refused
from speechboard.http.downloads import stored_attachment
from speechboard.http.loading import load_submission
from speechboard.results.boards.board import columns_of
from speechboard.results.boards.counting import roles
from speechboard.results.reports.report import why_no_report
from speechboard.submissions.choices import can_be_chosen, choices_are_open, choose
from speechboard.submissions.uploads import cancel, submit_checked
from speechboard.web.requests import SignedInRequest


@login_required
@never_cache
def submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    found, allowed = load_submission(request.user, submission_id)
    phase, evaluation = found.phase, found.evaluation
    metrics = allowed.metrics(evaluation)
    columns = columns_of(evaluation.setup.metrics, [metrics])
    context = {
        "challenge": phase.challenge,
        "phase": phase,
        "submission": found,
        "evaluation": evaluation,
        "access": allowed,
        "subset": allowed.subset(evaluation.setup),
        "may_choose": allowed.team == found.team and can_be_chosen(found),
        "choices_are_open": choices_are_open(found.team, phase),
        "role": roles(phase, phase.active_setup, found.team).get(evaluation.pk),
        "metrics": metrics,
        "columns": columns,
        "intervals": allowed.intervals(evaluation),
        "why_no_report": None if allowed.has_report(evaluation) else why_no_report(allowed, evaluation),
    }
    return render(request, "submissions/submission.html", context)


@login_required
def submission_file(request: SignedInRequest, submission_id: int) -> FileResponse:
    found, allowed = load_submission(request.user, submission_id)
    if allowed.team != found.team:
        audit(request.user, found.phase.challenge, f'Downloaded submission {found.pk} of "{found.team}".')
    return stored_attachment(found.file_key, found.file_name)


@login_required
@require_POST
def cancel_submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    found, allowed = load_submission(request.user, submission_id)
    try:
        cancel(found)
        if allowed.team != found.team:
            audit(request.user, found.phase.challenge, f'Cancelled submission {found.pk} of "{found.team}".')
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(found)


@login_required
@require_POST
def score_submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    found, _ = load_submission(request.user, submission_id)
    try:
        return redirect(submit_checked(request.user, found))
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect(found)


@login_required
@require_POST
def choose_submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    found, allowed = load_submission(request.user, submission_id)
    if allowed.team != found.team:
        raise Http404
    try:
        choose(found, request.POST.get("role", ""))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(found)
