"""Registering a team, and joining one."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache

from speechboard.challenges.models import Challenge, Terms, Track
from speechboard.challenges.replies import questions_of
from speechboard.teams.answers import MEMBER, TEAM
from speechboard.teams.models import Team
from speechboard.teams.registration import abandoned_team, create_team, join_team, team_of, terms_to_accept
from speechboard.web.questions import QuestionsForm
from speechboard.web.requests import SignedInRequest, showing_refusal


class TermsForm(QuestionsForm):
    """Asks for a tick only while there are terms that the person has not accepted."""

    def __init__(self, request: SignedInRequest, challenge: Challenge) -> None:
        is_sent = request.method == "POST"
        super().__init__(request.POST if is_sent else None, request.FILES if is_sent else None)
        self.terms: Terms | None = terms_to_accept(request.user, challenge)
        if self.terms:
            self.fields["version"] = forms.IntegerField(initial=self.terms.version, widget=forms.HiddenInput)
            label = _("I accept the terms (version {version})").format(version=self.terms.version)
            self.fields["accept"] = forms.BooleanField(label=label)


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
    form = TeamForm(request, challenge)

    def create(data: dict[str, Any]) -> None:
        names = data["name"], data["affiliation"]
        create_team(
            request.user, challenge, *names, data.get("version"), tracks=data.get("tracks"), answers=form.replies()
        )

    if succeeds(form, create):
        return redirect("team", challenge.slug)
    context = {
        "challenge": challenge,
        "form": form,
        "is_organizer": challenge.is_organized_by(request.user),
        "is_reviewer": challenge.is_reviewed_by(request.user),
        "abandoned": abandoned_team(request.user, challenge),
    }
    return render(request, "teams/register.html", context)


@never_cache
def join(request: SignedInRequest, invitation: str) -> HttpResponse:
    """Visitors may open it, so that they learn whose invitation it is before they sign up for it."""
    invited = Team.objects.filter(
        invitation=invitation, challenge__in=Challenge.objects.visible_to(request.user)
    ).first()
    user = request.user if request.user.is_authenticated else None
    if invited is None or not (invited.members.exists() or (user and invited.is_abandoned_by(user))):
        return render(request, "teams/no_invitation.html", status=404)
    challenge = invited.challenge
    if user is None:
        return render(request, "teams/join.html", {"challenge": challenge, "team": invited})
    form = TermsForm(request, challenge)
    form.ask(questions_of(challenge, MEMBER))
    is_member = team_of(user, challenge) == invited
    if is_member or succeeds(form, lambda data: join_team(user, invited, data.get("version"), answers=form.replies())):
        return redirect("team", challenge.slug)
    return render(request, "teams/join.html", {"challenge": challenge, "team": invited, "form": form})


def succeeds(form: forms.Form, use_case: Callable[[dict[str, Any]], object]) -> bool:
    """Runs the use case if the form is valid, and adds its refusal to the form's errors."""
    if form.is_valid():
        with showing_refusal(form):
            use_case(form.cleaned_data)
    return form.is_valid()
