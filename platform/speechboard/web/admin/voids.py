"""Voiding a team's submission or entry, and undoing that."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.challenges.models import TrackTask
from speechboard.submissions.contest.voiding import undo_void, void_entry, void_submission
from speechboard.submissions.models import Submission
from speechboard.teams.models import Team
from speechboard.web.admin.scoped import own
from speechboard.web.requests import SignedInRequest, admin_page


class VoidForm(forms.Form):
    what = forms.ChoiceField(label=pgettext_lazy("verb", "Void"))
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        max_length=1000,
        widget=forms.Textarea({"rows": 3}),
        help_text=gettext_lazy("The team reads this."),
    )

    def __init__(self, team: Team, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        tasks = TrackTask.objects.filter(track__challenge=team.challenge_id).select_related("track")
        sent = team.submissions.filter(check_only=False).select_related("phase__task__track")
        self.fields["what"].choices = [  # type: ignore[attr-defined]
            ("", _("Choose…")),
            (_("The team's entry to a task"), [(f"task {each.pk}", each.title_in_track) for each in tasks]),
            (_("One submission"), [(f"submission {each.pk}", _described(each)) for each in sent]),
        ]


def _described(submission: Submission) -> str:
    text = _("{submission}: {label}, to {phase}")
    return text.format(submission=submission, label=submission.label, phase=submission.phase.path)


def voids(request: SignedInRequest, team_id: int) -> HttpResponse:
    team = get_object_or_404(own(Team, request), pk=team_id)
    if "undo" in request.POST:
        for void in team.voids.all():
            if str(void.pk) == request.POST["undo"]:
                undo_void(request.user, void)
                messages.success(request, _("The {void} is restored.").format(void=void))
        return redirect(request.path)
    initial = {"what": f"submission {request.GET.get('submission')}"}
    form = VoidForm(team, request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        (kind, number), reason = form.cleaned_data["what"].split(), form.cleaned_data["reason"]
        if kind == "task":
            void_entry(request.user, team, TrackTask.objects.get(pk=number), reason)
        else:
            void_submission(request.user, Submission.objects.get(pk=number), reason)
        messages.success(request, _("It is void, and the team can read why."))
        return redirect(request.path)
    context = {"title": _("Void work of {team}").format(team=team), "team": team, "form": form}
    return admin_page(request, "voids", context)
