"""Importing a bundle in the admin."""

import shutil
import uuid
from pathlib import Path

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.files import File
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.bundles.importing import NOT_CARRIED_OVER, import_bundle
from speechboard.challenges.changes import Change, LeftOut, NeedsConsent
from speechboard.core.errors import Refused
from speechboard.web.requests import SignedInRequest, admin_page
from speechboard_scoring.messages import translated

CHANGES_SHOWN = 12  # The audit log has them all.


class BundleForm(forms.Form):
    bundle = forms.FileField(
        label=gettext_lazy("Bundle"),
        help_text=gettext_lazy(
            "A zip with challenge.yaml, its pages and its references. Or a Codabench bundle whose teams upload results."
        ),
    )


class ConsentForm(forms.Form):
    upload = forms.UUIDField(widget=forms.HiddenInput)
    consent = forms.CharField(widget=forms.HiddenInput)


def import_challenge(request: SignedInRequest) -> HttpResponse:
    answer = ConsentForm(request.POST)
    if answer.is_valid():
        return _import(request, **answer.cleaned_data)
    form = BundleForm(request.POST, request.FILES) if request.method == "POST" else BundleForm()
    if form.is_valid():
        return _import(request, _keep(request, form.cleaned_data["bundle"]), consent="")
    return _page(request, form=form)


def _import(request: SignedInRequest, upload: uuid.UUID, consent: str) -> HttpResponse:
    folder = _folder(request, upload)
    path = next(folder.glob("*"), None)
    if path is None:
        return _page(request, problems=[_("This upload was already used, or has expired. Choose the bundle again.")])
    changes: list[Change] = []
    try:
        challenge = import_bundle(path, request.user, consent, changes.extend)
    except NeedsConsent as question:
        # The upload stays for the answer. If none comes, the sweeper drops it.
        form = ConsentForm(initial={"upload": upload, "consent": question.consent})
        return _page(request, consent_form=form, changes=question.changes)
    except Refused as refusal:
        response = _page(request, problems=translated(refusal).splitlines())
    else:
        left_out = [change for change in changes if isinstance(change, LeftOut)]
        changes = [change for change in changes if change not in left_out]
        context = {"challenge": challenge, "changes": changes[:CHANGES_SHOWN], "more": len(changes[CHANGES_SHOWN:])}
        messages.success(request, render_to_string("admin/_imported.html", context))
        if left_out:
            context = {"heading": NOT_CARRIED_OVER, "left_out": left_out}
            messages.warning(request, render_to_string("admin/_left_out.html", context))
        response = redirect("admin:dashboard", challenge.pk)
    shutil.rmtree(folder, ignore_errors=True)
    return response


def _keep(request: SignedInRequest, bundle: File) -> uuid.UUID:
    upload = uuid.uuid4()
    folder = _folder(request, upload)
    folder.mkdir()
    name = "challenge.yaml" if (bundle.name or "").endswith((".yaml", ".yml")) else "bundle"
    with (folder / name).open("wb") as copy:
        copy.writelines(bundle.chunks())
    return upload


def _folder(request: SignedInRequest, upload: uuid.UUID) -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR) / f"bundle-{request.user.pk}-{upload.hex}"


def _page(request: SignedInRequest, **context: object) -> HttpResponse:
    return admin_page(request, "import", {"title": _("Import a bundle"), "form": BundleForm()} | context)
