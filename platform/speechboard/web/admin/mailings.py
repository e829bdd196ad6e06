"""Writing to chosen teams, with a preview."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.challenges.models import Challenge, Track
from speechboard.core.languages import language_name, translation_key
from speechboard.teams.mail import members_of
from speechboard.teams.mailings import Audience, Mailing, chosen_teams, send
from speechboard.web.admin.scoped import own
from speechboard.web.admin.translating import translated_label
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal
from speechboard_scoring.messages import languages

TEXTS = ("subject", "text")


class TrackField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Track) -> str:
        return str(obj.local.title)


class MailingForm(forms.Form):
    audience = forms.ChoiceField(label=pgettext_lazy("of a mail", "To"), choices=Audience)
    track = TrackField(
        Track.objects.none(), label=gettext_lazy("Track"), required=False, empty_label=gettext_lazy("Any track")
    )
    with_waiting = forms.BooleanField(label=gettext_lazy("Also teams that wait for approval"), required=False)
    subject = forms.CharField(label=pgettext_lazy("of a mail", "Subject"), max_length=150)
    text = forms.CharField(
        label=pgettext_lazy("of a mail", "Text"), max_length=20_000, widget=forms.Textarea({"rows": 8})
    )

    def __init__(self, challenge: Challenge, data: Any) -> None:
        super().__init__(data)
        self.challenge = challenge
        self.fields["track"].queryset = challenge.tracks.all()  # type: ignore[attr-defined]
        for language in languages():
            for name in TEXTS:
                original: Any = self.fields[name]
                self.fields[translation_key(language, name)] = forms.CharField(
                    label=translated_label(original.label, language),
                    max_length=original.max_length,
                    widget=original.widget,
                    required=False,
                )

    def translations(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.base_fields]

    def mailing(self) -> Mailing:
        given = self.cleaned_data
        teams = chosen_teams(self.challenge, given["audience"], given["track"], with_waiting=given["with_waiting"])
        subjects, texts = (
            {"": given[name]} | {each: given[translation_key(each, name)] for each in languages()} for name in TEXTS
        )
        return Mailing(self.challenge, teams, subjects, texts)


def mail_teams(request: SignedInRequest, challenge_id: int) -> HttpResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    form = MailingForm(challenge, request.POST or None)
    context = {
        "title": _("{challenge}: mail to teams").format(challenge=challenge),
        "challenge": challenge,
        "form": form,
    }
    if form.is_valid():
        mailing = form.mailing()
        if "send" in request.POST:
            with showing_refusal(request):
                send(request.user, mailing, request.POST["send"])
                messages.success(request, _("The mail is in the outbox, and the audit log has its text."))
                return redirect("admin:dashboard", challenge.pk)
        context |= {
            "mailing": mailing,
            "addresses": sorted(members_of(mailing.teams).values_list("email", flat=True)),
            "previews": {language_name(language): mail for language, mail in mailing.previews().items()},
            "has_translations": any(field.value() for field in form.translations()),
        }
    return admin_page(request, "mailing", context)
