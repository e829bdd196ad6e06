from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.challenges.replies import Given, given_under
from speechboard.core.errors import Refused
from speechboard.display.labels import titled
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
from speechboard.submissions.models import Evaluation, Submission, SystemLinks
from speechboard.submissions.uploads.declarations import (
    PREFIX,
    changeable_questions,
    declared_values,
    may_redeclare,
    redeclare,
)
from speechboard.submissions.uploads.spare_files import kept_until
from speechboard.submissions.uploads.submitting import describe, made_from, submit_checked
from speechboard.web.requests import SignedInRequest, showing_refusal
from speechboard.web.uploads import DeclarationsForm, DetailsForm
from speechboard_scoring.messages import Message


class LinksForm(forms.ModelForm):
    class Meta:
        model = SystemLinks
        fields = ["paper_url", "code_url"]
        field_classes = dict.fromkeys(fields, partial(forms.URLField, assume_scheme="https"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True  # A tab left open then changes only what was edited in it.


@login_required
@never_cache
def submission(request: SignedInRequest, submission_id: int) -> HttpResponse:
    found, allowed = load_submission(request.user, submission_id)
    phase, evaluation = found.phase, found.evaluation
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
        "details_form": DetailsForm(initial=vars(found)) if _is_own(found, allowed) else None,
        "links_form": LinksForm(instance=getattr(found, "links", None)) if takes_links(found) else None,
        "void": found.void,
        "kept_until": kept_until(found),
        "declarations": found.declarations.select_related("question"),
        "declarations_form": _declarations_form(found) if may_redeclare(request.user, found) else None,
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


def _action(act: Callable[[SignedInRequest, Submission, Access], Submission | None]) -> Callable[..., HttpResponse]:
    """Makes the view of a button. It shows any refusal, and leads to the submission that `act` returns, or back."""

    @wraps(act)
    def view(request: SignedInRequest, submission_id: int) -> HttpResponse:
        found, allowed = load_submission(request.user, submission_id)
        with showing_refusal(request):
            return redirect(act(request, found, allowed) or found)
        return redirect(found)

    return login_required(require_POST(view))


@_action
def cancel_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    cancel(found, organizer=None if allowed.team == found.team else request.user)


@_action
def score_submission(request: SignedInRequest, found: Submission, allowed: Access) -> Submission:
    return submit_checked(request.user, found, _declared_in(request, found), last_byte_of(request))


@_action
def choose_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    if allowed.team != found.team:
        raise Http404
    choose(found, request.POST.get("role", ""))


@_action
def describe_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    if not _is_own(found, allowed):
        raise Http404
    form = DetailsForm(request.POST)
    if form.is_valid():
        describe(found, **form.cleaned_data)
        messages.success(request, _("The name and the notes are saved."))
    for name, errors in form.errors.items():
        messages.error(request, titled(form[name].label, errors[0]))


@_action
def link_submission(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    if not takes_links(found):
        raise Refused(_("This phase is no permanent benchmark, so it shows no links."))
    form = LinksForm(request.POST)
    for name, errors in form.errors.items():
        raise Refused(titled(form[name].label, errors[0]))
    set_links(request.user, found, {name: form.cleaned_data[name] for name in form.changed_data})
    messages.success(request, _("The links are saved."))


@_action
def declare(request: SignedInRequest, found: Submission, allowed: Access) -> None:
    redeclare(request.user, found, _declared_in(request, found))
    messages.success(request, _("The declarations are saved."))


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


def _declarations_form(found: Submission, *sent: Any) -> DeclarationsForm:
    form = DeclarationsForm(*sent)
    form.ask(changeable_questions(found), declared_values(found), optional=found.team.is_baseline)
    return form


def _declared_in(request: SignedInRequest, found: Submission) -> Given:
    """A page that was opened before anything was asked declares nothing."""
    if "asked" not in request.POST and not given_under(PREFIX, request.POST, request.FILES):
        return {}
    form = _declarations_form(found, request.POST, request.FILES)
    if not form.is_valid():
        raise Refused(form.first_error())
    return form.replies()


def _has_withheld_output(evaluation: Evaluation, phase: Phase) -> bool:
    has_output = evaluation.program_findings or evaluation.program_log or evaluation.detailed_results_key
    return bool(has_output) and not phase.shows_program_output(evaluation.setup)


def _is_own(found: Submission, allowed: Access) -> bool:
    """A baseline belongs to all organizers, and nobody else can open one."""
    return allowed.team == found.team or found.team.is_baseline
