"""A setup's reference, and the preview of switching to it."""

from django.contrib import admin, messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.http.downloads import stored_attachment
from speechboard.results.organizer.corrections import losses, moves
from speechboard.results.visibility import access
from speechboard.submissions import rescoring
from speechboard.web.admin.scoped import change_url, own
from speechboard.web.requests import SignedInRequest


def reference(request: SignedInRequest, phase_id: int, version: int) -> FileResponse:
    setup = get_object_or_404(own(Setup, request), phase=phase_id, version=version)
    audit(request.user, setup.phase.challenge, f"Downloaded the reference of {setup}.")
    return stored_attachment(setup.reference_key, setup.reference_name)


def preview(request: SignedInRequest, phase_id: int, version: int) -> HttpResponse:
    setup = get_object_or_404(own(Setup, request), phase=phase_id, version=version, status=Status.CHECKED)
    if request.method == "POST":
        try:
            if "switch" in request.POST:
                rescoring.switch(request.user, setup)
                messages.success(request, f"The board now uses setup {setup.version}.")
                return redirect(change_url(setup.phase))
            rescoring.rescore(setup)
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect(request.path)
    unready = rescoring.unready_count(setup)
    context = {
        "title": f"Switch to setup {setup.version}?",
        "subtitle": setup.phase,
        "setup": setup,
        "metric": setup.phase.metrics[0],
        "unready": unready,
        "lacking": rescoring.lacking(setup).count(),
        "moves": [] if unready else moves(access(request.user, setup.phase), setup),
        "losses": losses(setup),
    }
    return render(request, "admin/preview.html", admin.site.each_context(request) | context)
