"""Starting a challenge from a template, in the admin."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.templates import DEFAULT, templates, write_template
from speechboard.challenges.models import Challenge
from speechboard.web.admin.slugs import SlugFillingForm
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal


class TemplateForm(SlugFillingForm):
    """As a form for a new challenge, it refuses a slug that is taken. So a template never overwrites a challenge."""

    template = forms.ChoiceField(choices=lambda: [(name, name) for name in templates()], initial=DEFAULT)

    class Meta:
        model = Challenge
        fields = ["title", "slug"]


def start_from_template(request: SignedInRequest) -> HttpResponse:
    if not request.user.may_create_challenges:
        raise PermissionDenied(_("Your account may not create a challenge."))
    form = TemplateForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        values = form.cleaned_data
        with showing_refusal(form):
            with TemporaryDirectory() as folder:
                write_template(values["template"], Path(folder), values["slug"], values["title"])
                challenge = import_bundle(Path(folder), request.user)
            return redirect("admin:set_up", challenge.pk)
    context = {"title": _("Start from a template"), "form": form, "templates": templates()}
    return admin_page(request, "templates", context)
