"""The one page that takes a draft to its publication."""

from contextlib import nullcontext

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.challenges.changes import consent_to
from speechboard.challenges.exposure import Exposure
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.placeholders import placeholders_in
from speechboard.challenges.publishing import left_to_do
from speechboard.web.admin.phase_form import sent_sha256
from speechboard.web.admin.scoped import own
from speechboard.web.admin.set_up_forms import SetUpForms
from speechboard.web.admin.times import shown_zone
from speechboard.web.requests import SignedInRequest, admin_page


def set_up(request: SignedInRequest, challenge_id: int) -> HttpResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    # A file may have gigabytes, so it is hashed before the challenge is locked.
    hashes = {phase.pk: sent_sha256(request, f"phase-{phase.pk}-") for phase in Phase.objects.of([challenge])}
    with timezone.override(shown_zone(request, challenge.time_zone)):
        with transaction.atomic() if request.method == "POST" else nullcontext():
            if request.method == "POST":
                challenge.lock()
                challenge.refresh_from_db()
            forms = SetUpForms(request, challenge, hashes)
            if is_saved := forms.is_valid():
                forms.save()
        if not is_saved:
            return _page(request, challenge, forms)
    if "publish" in request.POST:
        messages.success(request, _("The challenge is published."))
        return redirect("admin:dashboard", challenge.pk)
    messages.success(request, _("Your changes are saved."))
    return redirect("admin:set_up", challenge.pk)


def _page(request: SignedInRequest, challenge: Challenge, forms: SetUpForms) -> HttpResponse:
    """What is done and what is left go by the stored rows, whatever the forms hold."""
    stored = {phase.pk: phase for phase in Phase.objects.of([challenge])}
    exposures = list(map(Exposure.of, stored.values()))
    rows = [{"form": form, "phase": stored[form.instance.pk]} for form in forms.phases if form.instance.pk in stored]
    setups = filter(None, (phase.base_setup for phase in stored.values()))
    texts = [
        {
            "heading": heading,
            "fields": fields,
            "is_left": any(placeholders_in(field.value() or "") for field in fields),
            "has_errors": any(field.errors for field in fields),
        }
        for heading, fields in forms.texts()
    ]
    context = {
        "title": _("Set up {challenge}").format(challenge=challenge),
        "challenge": challenge,
        "forms": forms,
        "rows": rows,
        "texts": texts,
        "to_do": left_to_do(challenge, exposures),
        "ready_count": sum(phase.is_ready for phase in stored.values()),
        "is_checking": any(setup.is_being_checked for setup in setups),
        "consent": consent_to(forms.questions),
    }
    return admin_page(request, "set_up", context)
