"""Registering a team, and joining one."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache

from speechboard.challenges.models import Challenge, Terms, Track
from speechboard.challenges.replies import questions_of
from speechboard.teams.answers import MEMBER, TEAM, fixed_answers, own_answers, refuse_fixed_files
from speechboard.teams.models import Team
from speechboard.teams.registration import (
    abandoned_team,
    create_team,
    join_team,
    newcomer,
    questions_on_joining,
    team_of,
    terms_to_accept,
    why_not_join,
    why_not_register,
)
from speechboard.web.questions import QuestionsForm
from speechboard.web.requests import SignedInRequest, showing_refusal


class TermsForm(QuestionsForm):
    """Asks for a tick only while there are terms that the person has not accepted."""

    _terms_changed = False

    def __init__(self, request: SignedInRequest, challenge: Challenge, *, is_blank: bool = False) -> None:
        is_sent = request.method == "POST" and not is_blank
        super().__init__(request.POST if is_sent else None, request.FILES if is_sent else None)
        self.terms: Terms | None = terms_to_accept(request.user, challenge)
        if self.terms:
            self.fields["version"] = forms.IntegerField(initial=self.terms.version, widget=forms.HiddenInput)
            label = _("I accept the terms (version {version})").format(version=self.terms.version)
            self.fields["accept"] = forms.BooleanField(label=label)
            if is_sent and self.data.get("version") != str(self.terms.version):
                self._ask_again(self.terms)

    def _ask_again(self, terms: Terms) -> None:
        """The form comes back with the new terms, and without the tick that was meant for the old ones."""
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        data["version"], data["accept"] = str(terms.version), ""
        self.fields["accept"].error_messages["required"] = _("Tick this to accept the new version.")
        self._terms_changed = True

    def clean(self) -> dict[str, Any] | None:
        if self._terms_changed:
            self.add_error(
                None, _("Read and accept the current terms. They may have changed while this page was open.")
            )
        return super().clean()


class NamesForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Team name"), max_length=60)
    affiliation = forms.CharField(
        label=gettext_lazy("Affiliation"),
        max_length=120,
        required=False,
        help_text=gettext_lazy("Your university or company."),
    )


class TracksField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple
    default_error_messages = {"required": gettext_lazy("Choose at least one track.")}

    def label_from_instance(self, obj: Track) -> str:
        return str(obj.local.title)


class TeamForm(TermsForm, NamesForm):
    def __init__(self, request: SignedInRequest, challenge: Challenge) -> None:
        super().__init__(request, challenge)
        self.fields["affiliation"].required = challenge.requires_affiliation
        tracks = challenge.tracks.all()
        # A form that was opened before there were two tracks has not asked, and registers for all.
        if len(tracks) > 1 and (not self.is_bound or "asks_tracks" in self.data):
            self.fields["asks_tracks"] = forms.BooleanField(initial=True, widget=forms.HiddenInput)
            self.fields["tracks"] = TracksField(tracks, label=_("Tracks"), initial=tracks)
        self.ask(questions_of(challenge, TEAM, MEMBER))


def register(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    if request.method == "POST" and "name" not in request.POST:  # This came from the page of their former team.
        return no_longer_a_member(request, challenge)
    form, refusal = TeamForm(request, challenge), why_not_register(request.user, challenge)

    def create(data: dict[str, Any]) -> None:
        names = data["name"], data["affiliation"]
        create_team(
            request.user, challenge, *names, data.get("version"), tracks=data.get("tracks"), answers=form.replies()
        )

    if not refusal and succeeds(form, create):
        return redirect("team", challenge.slug)
    context = {
        "challenge": challenge,
        "form": form,
        "is_organizer": challenge.is_organized_by(request.user),
        "refusal": refusal,
        "abandoned": abandoned_team(request.user, challenge),
    }
    return render(request, "teams/register.html", context)


def no_longer_a_member(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    messages.error(request, _("You are in no team of this challenge, so nothing was changed."))
    return redirect("team", challenge.slug)


@never_cache
def join(request: SignedInRequest, invitation: str) -> HttpResponse:
    """Visitors may open it, so that they learn whose invitation it is before they sign up for it."""
    invited = Team.objects.filter(
        invitation=invitation, challenge__in=Challenge.objects.visible_to(request.user)
    ).first()
    user = request.user if request.user.is_authenticated else None
    if invited is None or not (invited.members.exists() or (user and invited.is_abandoned_by(user))):
        return render(request, "teams/no_invitation.html", status=404)
    challenge, refusal = invited.challenge, why_not_join(request.user, invited)
    context = {"challenge": challenge, "team": invited, "refusal": refusal}
    if user is None:
        return render(request, "teams/join.html", context)
    if team_of(user, challenge) == invited:
        return redirect("team", challenge.slug)
    form, member = TermsForm(request, challenge), newcomer(user, invited)
    earlier = {answer.question.slug: answer.value for answer in own_answers(member) if answer.user_id}
    form.ask(questions_on_joining(member), earlier or None)

    def enter(data: dict[str, Any]) -> None:
        refuse_fixed_files(member, form.files_by_slug())
        join_team(user, invited, data.get("version"), answers=form.replies())

    if not refusal and succeeds(form, enter):
        return redirect("team", challenge.slug)
    context |= {"form": form, "kept_files": [answer for answer in fixed_answers(member) if answer.user_id]}
    return render(request, "teams/join.html", context)


def succeeds(form: forms.Form, use_case: Callable[[dict[str, Any]], object]) -> bool:
    """Runs the use case if the form is valid, and adds its refusal to the form's errors."""
    if form.is_valid():
        with showing_refusal(form):
            use_case(form.cleaned_data)
    return form.is_valid()
