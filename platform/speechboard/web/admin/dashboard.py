"""A challenge's dashboard, and what can be done from it."""

from collections.abc import Callable, Sequence
from datetime import datetime, time
from typing import IO

from django.contrib import messages
from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.exposure import Exposure, open_phases_sharing
from speechboard.challenges.models import Challenge, Phase, Setup
from speechboard.challenges.publishing import left_to_do, template_leftovers
from speechboard.challenges.screening import why_held
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.core.zones import day_text
from speechboard.http.downloads import written_attachment
from speechboard.results.boards.overall import Scope, overall_problem
from speechboard.results.organizer import corrections, exports
from speechboard.results.organizer.copies import alike_pairs
from speechboard.results.organizer.dashboard import (
    failures,
    queue_states,
    space_of,
    submissions_by_day,
)
from speechboard.results.organizer.doubles import likely_doubles
from speechboard.results.organizer.model_work import model_work
from speechboard.results.visibility import access
from speechboard.submissions.contest import reveal
from speechboard.submissions.evaluations.retrying import retry
from speechboard.submissions.models import Certification, Evaluation, WorkerSighting
from speechboard.submissions.uploads import spare_files
from speechboard.submissions.uploads.arrivals import arriving_count
from speechboard.teams.erasure import erasure_is_near, unfinished_phases, why_it_waits
from speechboard.teams.models import Inquiry, SystemDescription, Team
from speechboard.teams.moderation import answer_withdrawal
from speechboard.teams.outbox import outbox_state
from speechboard.web.admin.scoped import own
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal
from speechboard_scoring.messages import Message, translated

ROWS_SHOWN = 50
FEEDBACK = {
    "full": pgettext_lazy("feedback", "full"),
    "scores": pgettext_lazy("feedback", "scores"),
    "none": pgettext_lazy("feedback", "none"),
}

EXPORTS: dict[str, Callable[[Viewer, Challenge, IO[bytes]], None]] = {
    "bundle.zip": lambda viewer, challenge, target: export_bundle(challenge, target),
    "teams.csv": exports.write_teams,
    "scores.csv": exports.write_scores,
    "counted-files.zip": exports.write_counted_files,
    "registration-files.zip": exports.write_registration_files,
    "downloads.csv": exports.write_downloads,
}


def dashboard(request: SignedInRequest, challenge_id: int) -> HttpResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    if request.method == "POST":
        with showing_refusal(request):
            messages.success(request, _act(request, challenge))
        return redirect("admin:dashboard", challenge.pk)
    by_day, phases = submissions_by_day(challenge), list(Phase.objects.of([challenge]))
    scopes: list[Scope] = [challenge, *challenge.tracks.all()]
    # This is read before the table's rows, so that a check which ends meanwhile still leaves the page polling.
    pending = Setup.objects.filter(phase__in=phases, is_pending=True)
    is_checking = any(setup.is_being_checked for setup in pending)
    context = {
        "title": _("{challenge}: dashboard").format(challenge=challenge),
        "challenge": challenge,
        "to_do": (left_to_do if challenge.is_draft else template_leftovers)(challenge, list(map(Exposure.of, phases))),
        "waiting": challenge.teams.filter(status=Team.Status.PENDING),
        "withdrawing": challenge.teams.filter(asks_to_withdraw=True),
        "approved": challenge.teams.filter(status=Team.Status.APPROVED, is_baseline=False).count(),
        "queues": queue_states(challenge),
        "space": space_of(challenge),
        "spare_days": spare_files.KEPT_FOR.days,
        "outbox": outbox_state(),
        "workers": WorkerSighting.alive(),
        "phases": [_phase_line(phase) for phase in Phase.objects.of([challenge]).annotate(sent=Count("submissions"))],
        "is_checking": is_checking,
        "failures": failures(challenge)[:ROWS_SHOWN],
        "by_day": {day_text(datetime.combine(day, time()), with_year=False): count for day, count in by_day.items()},
        "busiest": max(by_day.values()),
        "alike": sum(pair.is_lead for pair in alike_pairs(challenge)),
        "doubles": len(likely_doubles(challenge)),
        "audit": challenge.audit_entries.all()[:10],
        "overall_problems": [problem for scope in scopes if (problem := overall_problem(scope, phases))],
        "data_files": {data: why_held(data) for data in challenge.data_files.all()},
        "unreviewed": SystemDescription.objects.filter(
            team__challenge=challenge, state=SystemDescription.State.RECEIVED
        ).count(),
        "unanswered": Inquiry.objects.filter(team__challenge=challenge, answered_at=None).count(),
        "erasure_waits": why_it_waits(unfinished)
        if erasure_is_near(challenge) and (unfinished := unfinished_phases(challenge))
        else "",
        "exports": EXPORTS.keys(),
    }
    return admin_page(request, "dashboard", context)


def export(request: SignedInRequest, challenge_id: int, name: str) -> FileResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    if name not in EXPORTS:
        raise Http404
    audit(request.user, challenge, Message("Downloaded {name}.", name=name))
    return written_attachment(lambda target: EXPORTS[name](request.user, challenge, target), f"{challenge.slug}-{name}")


def _phase_line(phase: Phase) -> dict[str, object]:
    certifications = Certification.objects.filter(evaluation__setup=phase.active_setup)
    reveal.publish_if_ready(phase)
    in_use = Q(pk=phase.active_setup_id) | Q(is_pending=True)
    has_opened = phase.has_real_reference and not phase.opens_later
    return {
        "phase": phase,
        "feedback": FEEDBACK[phase.feedback],
        "can_reveal": has_opened and not phase.is_past_reveal and (phase.awaits_reveal or phase.state == "closed"),
        "sharing": open_phases_sharing(phase),
        "correction": phase.waiting_correction,
        "undescribed": reveal.undescribed_teams(phase),
        "awaits_descriptions": reveal.awaits_descriptions(phase),
        "awaits_ratings": reveal.awaits_ratings(phase),
        "extended": reveal.extended_teams(phase),
        "awaited": reveal.awaited_uploads(phase).select_related("team") if phase.results_wait else [],
        "arriving": arriving_count(phase, phase.reveal_at) if phase.reveal_at and phase.results_wait else 0,
        "has_setup": phase.base_setup is not None,
        "model_work": list(filter(None, map(model_work, phase.setups.filter(in_use)))),
        "pending": phase.setups.filter(is_pending=True),
        "can_certify": corrections.can_certify(phase.active_setup),
        "agreeing": certifications.filter(agrees=True).count(),
        "certifying": certifications.exclude(due_at=None).count(),
        "uncertified": certifications.filter(agrees=False) | certifications.filter(status=Status.FAILED),
    }


def _act(request: SignedInRequest, challenge: Challenge) -> str:
    phases, failed = Phase.objects.of([challenge]), failures(challenge).filter(status=Status.FAILED)
    match request.POST.get("action", "").split():
        case ["retry", which] if which == "all" or which.isdecimal():
            # To move a final ranking is a decision for each submission by itself.
            wanted = Q(submission__phase__revealed_at=None) if which == "all" else Q(pk=which[:18])
            chosen = list(failed.filter(wanted))
            return _("{count} submission(s) will be scored again.").format(count=_retry_each(request, chosen))
        case ["reveal", number, *extended] if all(each.isdecimal() for each in [number, *extended]):
            phase = get_object_or_404(phases, pk=number[:18])
            reveal.reveal_now(request.user, phase, ending=[int(team[:18]) for team in extended])
            phase.refresh_from_db()
            if phase.is_final:
                return _("The results of {phase} are public and final.").format(phase=phase)
            if phase.is_revealed:
                return _("The scores of {phase} are public, and its ranks are provisional.").format(phase=phase)
            if reveal.awaits_ratings(phase):
                return _("The phase is closed. Its results appear once you say that all ratings are in.")
            return _("The phase is closed. Its results appear once the uploads that were on time are scored.")
        case ["withdraw" | "keep" as answer, number] if number.isdecimal():
            team = get_object_or_404(challenge.teams, pk=number[:18])
            answer_withdrawal(request.user, team, agrees=answer == "withdraw")
            done = _('"{team}" has left the boards.') if answer == "withdraw" else _('"{team}" stays in the results.')
            return done.format(team=team)
        case ["publish", number] if number.isdecimal():
            reveal.publish_without_waiting(request.user, get_object_or_404(phases, pk=number[:18]))
            return _("The results are public. The audit log names the uploads that were left out.")
        case ["certify", number] if number.isdecimal():
            phase = get_object_or_404(phases, pk=number[:18])
            count = corrections.certify(access(request.user, phase))
            audit(request.user, challenge, Message("Asked to certify {phase}.", phase=as_written(phase)))
            done = _("{count} counted submission(s) will be computed again with the official toolkit.")
            return done.format(count=count)
    raise Refused(_("That is not something that this page can do."))


def _retry_each(request: SignedInRequest, failed: Sequence[Evaluation]) -> int:
    """The oldest go first, since a team may not have slots for all."""
    count = 0
    for evaluation in reversed(failed):
        try:
            retry(request.user, evaluation)
            count += 1
        except Refused as refusal:
            messages.warning(request, translated(refusal))
    return count
