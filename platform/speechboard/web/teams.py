from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase, TrackTask
from speechboard.core.errors import Refused
from speechboard.display.labels import titled
from speechboard.http.downloads import stored_attachment
from speechboard.http.loading import load_challenge
from speechboard.results.reports.history import history
from speechboard.results.visibility import access
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import is_extended
from speechboard.teams import management
from speechboard.teams.answers import change_answers, open_questions, own_answers
from speechboard.teams.descriptions import hand_in, tasks_to_describe, why_not_taken
from speechboard.teams.models import Answer, Membership, SystemDescription, Team
from speechboard.teams.registration import accept_terms, membership_of, team_of
from speechboard.teams.reviewers import may_review
from speechboard.teams.tracks import tracks_of
from speechboard.web.questions import QuestionsForm
from speechboard.web.registration import NamesForm, TermsForm, TracksField, register, succeeds
from speechboard.web.requests import SignedInRequest, showing_refusal
from speechboard_scoring.messages import Message


class RenameForm(NamesForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True  # A tab left open then changes only what was edited in it.


class TracksForm(forms.Form):
    def __init__(self, team: Team, data: Any = None) -> None:
        super().__init__(data)
        self.fields["tracks"] = TracksField(team.challenge.tracks.all(), label=_("Tracks"), initial=tracks_of(team))


class AnswersForm(QuestionsForm):
    def __init__(self, member: Membership, *sent: Any) -> None:
        super().__init__(*sent)
        self.ask(open_questions(member), {each.question.slug: each.value for each in own_answers(member)})


@login_required
def team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    member = membership_of(request.user, challenge)
    if member is None:
        return register(request, challenge)
    form = TermsForm(request, challenge)
    if succeeds(form, lambda data: accept_terms(request.user, challenge, data.get("version"))):
        return redirect("team", slug)
    own = member.team
    tracks, void_entries = tracks_of(own), {void.task_id: void for void in own.voids.filter(submission=None)}
    phases = [
        {
            "phase": phase,
            "void": void_entries.get(phase.task_id),
            "is_open": own.is_approved
            and phase.task_id not in void_entries
            and (phase.takes_uploads or is_extended(own, phase)),
            "quota": quota_of(own, phase, timezone.now()),
            "history": history(access(request.user, phase), own),
        }
        for phase in Phase.objects.of([challenge])
        if phase.task.track in tracks
    ]
    answers, answers_form = own_answers(member), AnswersForm(member)
    answered = {answer.question for answer in answers}
    descriptions = {each.task_id: each for each in own.descriptions.all()}
    context = {
        "challenge": challenge,
        "team": own,
        "member": member,
        "form": form,
        "names_form": RenameForm(initial={"name": own.name, "affiliation": own.affiliation}),
        "invitation": request.build_absolute_uri(own.invitation_path),
        "phases": phases,
        "tracks": tracks if challenge.tracks.count() > 1 else [],
        "tracks_form": TracksForm(own),
        "why_tracks_are_fixed": management.why_tracks_are_fixed(own),
        "answers": answers,
        "answers_form": answers_form,
        "unanswered": [each for each in answers_form.questions if each.required and each not in answered],
        "to_describe": {task: descriptions.get(task.pk) for task in tasks_to_describe(own)},
        "describable": _describable(own),
    }
    return render(request, "teams/team.html", context)


@login_required
@require_POST
def manage_team(request: SignedInRequest, slug: str) -> HttpResponse:
    member = membership_of(request.user, load_challenge(request.user, slug))
    if member is None:
        raise Http404
    with showing_refusal(request):
        messages.success(request, _act(request, member))
    return redirect("team", slug)


@login_required
def description(request: SignedInRequest, team_id: int, task_id: int) -> FileResponse:
    found = get_object_or_404(SystemDescription, team=team_id, task=task_id)
    where = {"team": found.team, "track": found.task.track.title, "task": found.task.title}
    action = Message("Downloaded the system description of {team} in {track} / {task}.", **where)
    _check_reader(request, found.team, action, may_review(request.user, found.challenge))
    return stored_attachment(found.file_key, f"system-description-{team_id}-{found.task.path.replace('/', '-')}.pdf")


@login_required
def answer_file(request: SignedInRequest, team_id: int, answer_id: int) -> FileResponse:
    found = get_object_or_404(Answer.objects.exclude(file_key=""), pk=answer_id, team=team_id)
    if found.user != request.user:
        which = {"team": found.team, "question": found.question.title}
        action = Message('Downloaded the answer of "{team}" to “{question}”.', **which)
        is_organizer = found.team.challenge.is_organized_by(request.user)
        _check_reader(request, found.team, action, is_organizer, is_personal=bool(found.user))
    return stored_attachment(found.file_key, found.value)


def _check_reader(
    request: SignedInRequest, owner: Team, action: str, reads_all: bool, *, is_personal: bool = False
) -> None:
    if is_personal or team_of(request.user, owner.challenge) != owner:
        if not reads_all:
            raise Http404
        audit(request.user, owner.challenge, action)


def _act(request: SignedInRequest, member: Membership) -> str:
    match request.POST.get("action", "").split():
        case ["leave"]:
            management.leave(member)
            return _("You have left {team}.").format(team=member.team)
        case ["withdraw"]:
            if management.withdraw(member).asks_to_withdraw:
                return _("The organizers have your request to withdraw.")
            return _("Your team has withdrawn.")
        case ["stay"]:
            management.stay(member)
            return _("Your team stays in the results.")
        case ["rename"]:
            form = RenameForm(request.POST)
            for name, errors in form.errors.items():
                raise Refused(titled(form[name].label, errors[0]))
            management.rename(member, **{name: form.cleaned_data[name] for name in form.changed_data})
            return _("Your team's name and affiliation are saved.")
        case ["renew"]:
            management.renew_invitation(member)
            return _("The old invitation link no longer works.")
        case ["describe"]:
            ticked = [task for task in tasks_to_describe(member.team) if str(task.pk) in request.POST.getlist("tasks")]
            hand_in(member, request.FILES.get("pdf"), ticked)
            return _("Your system description is stored.")
        case ["tracks"]:
            choice = TracksForm(member.team, request.POST)
            management.choose_tracks(member, choice.cleaned_data["tracks"] if choice.is_valid() else [])
            return _("Your team's tracks are saved.")
        case ["answer"]:
            answers = AnswersForm(member, request.POST, request.FILES)
            if not answers.is_valid():
                raise Refused(answers.first_error())
            change_answers(member, answers.replies())
            return _("Your answers are saved.")
        case ["remove", number] if number.isdecimal():
            management.remove_member(member, int(number[:18]))
            return _("The member is removed, and the team has a new invitation link.")
        case ["promote", number] if number.isdecimal():
            management.make_captain(member, int(number[:18]))
            return _("The team has another captain.")
    raise Refused(_("That is not something that this page can do."))


def _describable(own: Team) -> list[TrackTask]:
    return [task for task in tasks_to_describe(own) if not why_not_taken(own, task)]
