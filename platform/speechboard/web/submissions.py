from collections.abc import Callable
from functools import wraps

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.challenges.replies import Given, given_under
from speechboard.core.errors import Refused
from speechboard.display.rows import columns_of
from speechboard.http.arrival import last_byte_of
from speechboard.http.downloads import stored_attachment, upload_attachment
from speechboard.http.loading import load_submission
from speechboard.results.boards.counting import roles
from speechboard.results.reports.report import why_no_report
from speechboard.results.visibility import Access
from speechboard.submissions.contest.choices import (
    can_be_chosen,
    cancel,
    choices_are_open,
    choose,
    marks,
    why_not_cancelled,
)
from speechboard.submissions.links import set_links, takes_links
from speechboard.submissions.models import Evaluation, Submission
from speechboard.submissions.uploads.declarations import (
    PREFIX,
    may_redeclare,
    redeclare,
)
from speechboard.submissions.uploads.spare_files import kept_until
from speechboard.submissions.uploads.submitting import describe, made_from, submit_checked, why_no_upload
from speechboard.web.requests import SignedInRequest, say_nothing_was_saved, showing_refusal
from speechboard.web.submission_forms import EditDeclarationsForm, EditDetailsForm, EditLinksForm
from speechboard_scoring.messages import Message


@login_required
@never_cache
def submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    return _page(request, *load_submission(request.user, submission_id))


def _page(
    request: SignedInRequest, found: Submission, allowed: Access, **refused: forms.BaseForm | None
) -> HttpResponse:
    """A form that was refused takes the place of the fresh one, so that nothing typed is lost."""
    phase, evaluation = found.phase, found.evaluation
    is_own_result = evaluation.is_finished and _is_own(found, allowed)
    metrics = allowed.metrics(evaluation)
    columns = columns_of(allowed.declared_metrics(evaluation.setup), [metrics])
    context = {
        "challenge": phase.challenge,
        "phase": phase,
        "submission": found,
        "evaluation": evaluation,
        "access": allowed,
        "findings": allowed.findings(evaluation),
        "sees_program_output": allowed.sees_program_output(evaluation),
        "withholds_program_output": allowed.is_organizer and _has_withheld_output(evaluation, phase),
        "subset": allowed.subset(evaluation.setup),
        "may_choose": allowed.team == found.team and found.team.is_approved and can_be_chosen(found),
        "mark": marks(found.team, phase).get(found.pk),
        "may_cancel": not why_not_cancelled(found, by_organizer=allowed.team != found.team),
        "made": made_from(found) if found.check_only else None,
        "details_form": EditDetailsForm(found) if _is_own(found, allowed) else None,
        "links_form": EditLinksForm(found) if takes_links(found) else None,
        "may_upload": is_own_result and not why_no_upload(request.user, phase, check_only=True),
        "why_not_scored": why_no_upload(request.user, phase) if is_own_result and found.check_only else "",
        "void": found.void,
        "kept_until": kept_until(found),
        "declarations": found.declarations.select_related("question"),
        "declarations_form": EditDeclarationsForm(found) if may_redeclare(request.user, found) else None,
        "choices_are_open": choices_are_open(found.team, phase),
        "role": roles(phase, phase.active_setup, found.team).get(evaluation.pk),
        "metrics": metrics,
        "columns": columns,
        "intervals": allowed.intervals(evaluation),
        "why_no_report": None if allowed.has_report(evaluation) else why_no_report(allowed, evaluation),
    }
    return render(request, "submissions/submission.html", context | refused, status=400 if refused else 200)


@login_required
def submission_file(request: SignedInRequest, submission_id: int) -> FileResponse:
    found, allowed = load_submission(request.user, submission_id)
    if not found.file_key:
        raise Http404
    if allowed.team != found.team:
        action = Message('Downloaded submission {number} of "{team}".', number=found.pk, team=found.team)
        audit(request.user, found.phase.challenge, action)
    return upload_attachment(found)


@login_required
def detailed_results(request: SignedInRequest, submission_id: int) -> FileResponse:
    found, allowed = load_submission(request.user, submission_id)
    evaluation = found.evaluation
    if not (evaluation.detailed_results_key and allowed.sees_program_output(evaluation)):
        raise Http404
    return stored_attachment(evaluation.detailed_results_key, "detailed_results.html")


def _action(act: Callable[[SignedInRequest, Submission, Access], HttpResponse | None]) -> Callable[..., HttpResponse]:
    """Makes the view of a button. It shows any refusal, and leads back unless `act` gives a response."""

    @wraps(act)
    def view(request: SignedInRequest, submission_id: int) -> HttpResponse:
        found, allowed = load_submission(request.user, submission_id)
        if request.method != "POST":
            say_nothing_was_saved(request)
            return HttpResponseRedirect(found.get_absolute_url(), status=303)
        with showing_refusal(request):
            return act(request, found, allowed) or redirect(found)
        return redirect(found)

    return login_required(never_cache(view))


@_action
def cancel_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    cancel(found, organizer=None if allowed.team == found.team else request.user)


@_action
def score_submission(request: SignedInRequest, found: Submission, allowed: Access) -> HttpResponse:
    form = _sent_declarations(request, found)
    with showing_refusal(request):
        return redirect(submit_checked(request.user, found, _replies(form), last_byte_of(request)))
    return _page(request, found, allowed, declarations_form=form)


@_action
def choose_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    if allowed.team != found.team:
        raise Http404
    choose(found, request.POST.get("role", ""))


@_action
def describe_submission(request: SignedInRequest, found: Submission, allowed: Access) -> HttpResponse:
    if not _is_own(found, allowed):
        raise Http404
    form = EditDetailsForm(found, request.POST)
    with showing_refusal(request):
        _validate(form)
        describe(found, form.edits())
        messages.success(request, _("The name and the notes are saved."))
        return redirect(found)
    return _page(request, found, allowed, details_form=form)


@_action
def link_submission(request: SignedInRequest, found: Submission, allowed: Access) -> HttpResponse:
    if not takes_links(found):
        raise Refused(_("This phase is no permanent benchmark, so it shows no links."))
    form = EditLinksForm(found, request.POST)
    with showing_refusal(request):
        _validate(form)
        set_links(request.user, found, form.edits())
        messages.success(request, _("The links are saved."))
        return redirect(found)
    return _page(request, found, allowed, links_form=form)


@_action
def declare(request: SignedInRequest, found: Submission, allowed: Access) -> HttpResponse:
    form = _sent_declarations(request, found)
    is_offered = may_redeclare(request.user, found)
    with showing_refusal(request):
        redeclare(request.user, found, _replies(form) if is_offered else {})
        messages.success(request, _("The declarations are saved."))
        return redirect(found)
    return _page(request, found, allowed, declarations_form=form if is_offered else None)


@login_required
def declared_file(request: SignedInRequest, submission_id: int, question: str) -> FileResponse:
    found, allowed = load_submission(request.user, submission_id)
    declared = get_object_or_404(found.declarations.exclude(file_key=""), question__slug=question)
    if allowed.team != found.team:
        action = Message(
            'Downloaded the declared file "{slug}" of Submission {number}.', slug=question, number=found.pk
        )
        audit(request.user, found.challenge, action)
    return stored_attachment(declared.file_key, declared.value)


def _validate(form: forms.BaseForm) -> None:
    for name in form.errors.keys() & form.fields.keys():
        form.fields[name].widget.attrs["autofocus"] = True  # The form is far down the page.
    if form.errors:
        raise Refused(_("Nothing is saved yet. Correct the errors below."))


def _replies(form: EditDeclarationsForm) -> Given:
    _validate(form)
    return form.replies() if form.is_bound else {}


def _sent_declarations(request: SignedInRequest, found: Submission) -> EditDeclarationsForm:
    """A page that was opened before anything was asked declares nothing."""
    if "asked" not in request.POST and not given_under(PREFIX, request.POST, request.FILES):
        return EditDeclarationsForm(found)
    return EditDeclarationsForm(found, request.POST, request.FILES)


def _has_withheld_output(evaluation: Evaluation, phase: Phase) -> bool:
    has_output = evaluation.program_findings or evaluation.program_log or evaluation.detailed_results_key
    return bool(has_output) and not phase.shows_program_output(evaluation.setup)


def _is_own(found: Submission, allowed: Access) -> bool:
    """A baseline belongs to all organizers, and nobody else can open one."""
    return allowed.team == found.team or found.team.is_baseline
