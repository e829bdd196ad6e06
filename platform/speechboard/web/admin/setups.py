"""A setup's files, the preview of switching to it, and the decisions on it."""

from copy import copy

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from speechboard.challenges.approvals import approve
from speechboard.challenges.audit import audit
from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import Exposure, exposing_changes
from speechboard.challenges.models import Setup
from speechboard.challenges.setups import check_again, discard_setup, try_models_again
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.http.downloads import stored_attachment
from speechboard.results.organizer.corrections import losses, moves, score_changes
from speechboard.results.visibility import access
from speechboard.submissions.evaluations import rescoring, upgrades
from speechboard.submissions.models import Original
from speechboard.web.admin.scoped import change_url, own
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal
from speechboard_scoring.messages import Message

CHANGES_A_PAGE = 100


def setup_file(request: SignedInRequest, phase_id: int, version: int, role: str) -> FileResponse:
    setup = get_object_or_404(own(Setup, request), phase=phase_id, version=version)
    if role not in setup.phase.task.uploads or not (key := getattr(setup, f"{role}_key")):
        raise Http404
    actions = {
        "reference": Message("Downloaded the reference of {setup}.", setup=as_written(setup)),
        "program": Message("Downloaded the program of {setup}.", setup=as_written(setup)),
        "example": Message("Downloaded the example submission of {setup}.", setup=as_written(setup)),
    }
    audit(request.user, setup.phase.challenge, actions[role])
    return stored_attachment(Original.key_of(getattr(setup, f"{role}_sha256"), key), getattr(setup, f"{role}_name"))


def preview(request: SignedInRequest, phase_id: int, version: int) -> HttpResponse:
    setup = get_object_or_404(own(Setup, request), phase=phase_id, version=version, status=Status.CHECKED)
    if setup.is_discarded:
        messages.error(request, _("Setup {version} was discarded.").format(version=setup.version))
        return redirect(change_url(setup.phase))
    if request.method == "POST":
        with showing_refusal(request):
            return _act(request, setup)
        return redirect(request.path)
    phase, allowed = setup.phase, access(request.user, setup.phase)
    is_active, unready = setup == phase.active_setup, rescoring.unready_count(setup)
    is_ready = setup.is_current and not is_active and not unready
    earlier = setup.upgrade_of if is_active else phase.active_setup
    changes = score_changes(allowed, earlier, setup) if earlier and (is_active or is_ready) else []
    title = _("Setup {version}") if is_active else _("Switch to setup {version}?")
    context = {
        "title": title.format(version=setup.version),
        "subtitle": phase,
        "setup": setup,
        "is_active": is_active,
        "earlier": earlier,
        "metric": phase.metrics[0],
        "unready": unready,
        "lacking": rescoring.lacking(setup).count(),
        "moves": moves(allowed, setup) if is_ready else [],
        "changes": Paginator(changes, CHANGES_A_PAGE).get_page(request.GET.get("page")),
        "losses": losses(setup),
        "exposing": _exposing(request, setup),
    }
    return admin_page(request, "preview", context)


def _exposing(request: SignedInRequest, setup: Setup) -> list[Change]:
    """This includes what phases show of each other already, since the organizer decides on it with the switch."""
    phase, switched = setup.phase, copy(setup.phase)
    switched.active_setup = setup
    after = Exposure.of(switched, setup)
    of_split = exposing_changes(request.user, [Exposure.of(phase, phase.active_setup)], [after])
    return list(dict.fromkeys([*of_split, *exposing_changes(request.user, [], [after])]))


@require_POST
def decide(request: SignedInRequest, phase_id: int, version: int) -> HttpResponse:
    setup = get_object_or_404(own(Setup, request), phase=phase_id, version=version)
    with showing_refusal(request):
        if "discard" in request.POST:
            discard_setup(request.user, setup)
            messages.success(request, _("Setup {version} is discarded.").format(version=setup.version))
        elif "approve" in request.POST and setup.program_key:
            approve(request.user, setup)
            messages.success(request, _("The program is approved. A worker tries it on its example."))
        elif "models" in request.POST:
            try_models_again(request.user, setup)
            messages.success(request, _("A model worker is trying them, as a new setup."))
        else:
            check_again(request.user, setup)
            messages.success(request, _("A worker is checking it again."))
    return redirect(change_url(setup.phase))


def _act(request: SignedInRequest, setup: Setup) -> HttpResponse:
    if "switch" in request.POST:
        rescoring.switch(request.user, setup)
        messages.success(request, _("The board now uses setup {version}.").format(version=setup.version))
    elif "renew" in request.POST:
        renewed = upgrades.renew(request.user, setup)
        messages.success(request, _("A worker is checking it as setup {version}.").format(version=renewed.version))
    else:
        rescoring.rescore(setup)
        return redirect(request.path)
    return redirect(change_url(setup.phase))
