from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Challenge, Phase, Terms
from speechboard.core.errors import Refused
from speechboard.http.downloads import stored_attachment
from speechboard.http.loading import load_challenge
from speechboard.results.reports.history import history
from speechboard.results.visibility import access
from speechboard.submissions.quota import quota_of
from speechboard.submissions.uploads import is_extended
from speechboard.teams import management
from speechboard.teams.models import Membership, Team
from speechboard.teams.registration import (
    abandoned_team,
    accept_terms,
    create_team,
    join_team,
    membership_of,
    team_of,
    terms_to_accept,
)
from speechboard.web.requests import SignedInRequest


class TermsForm(forms.Form):
    """Asks for a tick only while there are terms that the person has not accepted."""

    def __init__(self, request: SignedInRequest, challenge: Challenge) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.terms: Terms | None = terms_to_accept(request.user, challenge)
        if self.terms:
            self.fields["version"] = forms.IntegerField(initial=self.terms.version, widget=forms.HiddenInput)
            self.fields["accept"] = forms.BooleanField(label=f"I accept the terms (version {self.terms.version})")


class NamesForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=60)
    affiliation = forms.CharField(max_length=120, required=False, help_text="Your university or company.")


class RenameForm(NamesForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True  # so that a tab left open changes only what was edited in it


class TeamForm(TermsForm, NamesForm):
    def __init__(self, request: SignedInRequest, challenge: Challenge) -> None:
        super().__init__(request, challenge)
        self.fields["affiliation"].required = challenge.requires_affiliation


@login_required
def team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    member = membership_of(request.user, challenge)
    if member is None:
        return _register(request, challenge)
    form = TermsForm(request, challenge)
    if _succeeds(form, lambda data: accept_terms(request.user, challenge, data.get("version"))):
        return redirect("team", slug)
    own = member.team
    phases = [
        {
            "phase": phase,
            "is_open": own.is_approved and (phase.takes_uploads or is_extended(own, phase)),
            "quota": quota_of(own, phase, timezone.now()),
            "history": history(access(request.user, phase), own),
        }
        for phase in Phase.objects.of([challenge])
    ]
    context = {
        "challenge": challenge,
        "team": own,
        "member": member,
        "form": form,
        "names_form": RenameForm(initial={"name": own.name, "affiliation": own.affiliation}),
        "invitation": request.build_absolute_uri(own.invitation_path),
        "phases": phases,
    }
    return render(request, "teams/team.html", context)


@login_required
@require_POST
def manage_team(request: SignedInRequest, slug: str) -> HttpResponse:
    member = membership_of(request.user, load_challenge(request.user, slug))
    if member is None:
        raise Http404
    try:
        messages.success(request, _act(request, member))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("team", slug)


@login_required
def description(request: SignedInRequest, team_id: int) -> FileResponse:
    found = get_object_or_404(Team.objects.exclude(description_key=""), pk=team_id)
    if team_of(request.user, found.challenge) != found:
        if not found.challenge.is_organized_by(request.user):
            raise Http404
        audit(request.user, found.challenge, f'Downloaded the system description of "{found}".')
    return stored_attachment(found.description_key, f"system-description-{found.pk}.pdf")


@never_cache
def join(request: SignedInRequest, invitation: str) -> HttpResponse:
    """Open to visitors, who should learn whose invitation it is before they sign up for it."""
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
    is_member = team_of(user, challenge) == invited
    if is_member or _succeeds(form, lambda data: join_team(user, invited, data.get("version"))):
        return redirect("team", challenge.slug)
    return render(request, "teams/join.html", {"challenge": challenge, "team": invited, "form": form})


def _register(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = TeamForm(request, challenge)
    if _succeeds(
        form, lambda data: create_team(request.user, challenge, data["name"], data["affiliation"], data.get("version"))
    ):
        return redirect("team", challenge.slug)
    context = {
        "challenge": challenge,
        "form": form,
        "is_organizer": challenge.is_organized_by(request.user),
        "abandoned": abandoned_team(request.user, challenge),
    }
    return render(request, "teams/register.html", context)


def _succeeds(form: forms.Form, use_case: Callable[[dict[str, Any]], object]) -> bool:
    if form.is_valid():
        try:
            use_case(form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()


def _act(request: SignedInRequest, member: Membership) -> str:
    match request.POST.get("action", "").split():
        case ["leave"]:
            management.leave(member)
            return f"You have left {member.team}."
        case ["withdraw"]:
            management.withdraw(member)
            return "Your team has withdrawn."
        case ["rename"]:
            form = RenameForm(request.POST)
            for name, errors in form.errors.items():
                raise Refused(f"{form[name].label}: {errors[0]}")
            management.rename(member, **{name: form.cleaned_data[name] for name in form.changed_data})
            return "Your team's name and affiliation are saved."
        case ["renew"]:
            management.renew_invitation(member)
            return "The old invitation link no longer works."
        case ["describe"]:
            management.set_description(member, request.FILES.get("pdf"))
            return "Your system description is stored."
        case ["remove", number] if number.isdecimal():
            management.remove_member(member, int(number[:18]))
            return "The member is removed, and the team has a new invitation link."
        case ["promote", number] if number.isdecimal():
            management.make_captain(member, int(number[:18]))
            return "The team has another captain."
    raise Refused("That is not something that this page can do.")
