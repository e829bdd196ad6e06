"""A challenge's FAQ, and a team's own questions to the organizers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.http.loading import load_challenge
from speechboard.results.visibility import visible_faq
from speechboard.submissions.models import Submission
from speechboard.teams.inquiries import ask
from speechboard.teams.models import Team
from speechboard.teams.registration import membership_of
from speechboard.web.questions import LinesField
from speechboard.web.registration import succeeds


class SubmissionField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Submission) -> str:
        return _("{submission}: {label}, to {phase}").format(submission=obj, label=obj.label, phase=obj.phase.path)


class InquiryForm(forms.Form):
    text = LinesField(label=gettext_lazy("Your question"), max_length=4000, widget=forms.Textarea({"rows": 5}))
    submission = SubmissionField(
        Submission.objects.none(),
        label=gettext_lazy("About a submission"),
        required=False,
        empty_label=gettext_lazy("No particular one"),
    )

    def __init__(self, team: Team, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["submission"].queryset = team.submissions.select_related("phase__task__track")  # type: ignore[attr-defined]


def questions(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    member = membership_of(request.user, challenge)
    if request.method == "POST" and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    context = {
        "challenge": challenge,
        "faq": visible_faq(request.user, challenge),
        "is_organizer": challenge.is_organized_by(request.user),
    }
    if member:
        form = InquiryForm(member.team, request.POST or None, initial={"submission": request.GET.get("submission")})
        if succeeds(form, lambda data: ask(member, data["text"], data["submission"] and data["submission"].pk)):
            messages.success(request, _("The organizers have your question. Their answer will appear on this page."))
            return redirect("questions", slug)
        context |= {"form": form, "inquiries": member.team.inquiries.all()}
    elif request.method == "POST":
        problem = _("You are in no team of this challenge, so this was not sent: {text}")
        messages.error(request, problem.format(text=request.POST.get("text", "")))
    return render(request, "challenges/questions.html", context)
