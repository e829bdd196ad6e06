"""A team's own page, and what its members do there."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.core.errors import Conflict, Refused
from speechboard.http.downloads import stored_attachment
from speechboard.http.loading import load_challenge
from speechboard.results.reports.history import history
from speechboard.results.visibility import access
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import is_extended
from speechboard.teams import management
from speechboard.teams.answers import change_answers, fixed_answers, own_answers, refuse_fixed_files
from speechboard.teams.descriptions import hand_in, take_back, tasks_to_describe
from speechboard.teams.models import Answer, Membership, SystemDescription, Team
from speechboard.teams.registration import accept_terms, membership_of, team_of
from speechboard.teams.reviewers import may_review
from speechboard.teams.tracks import tracks_of
from speechboard.web.papers import papers_of
from speechboard.web.questions import first_error
from speechboard.web.registration import TermsForm, no_longer_a_member, register, succeeds
from speechboard.web.requests import SignedInRequest, say_nothing_was_saved
from speechboard.web.team_forms import AnswersForm, RenameForm, TracksForm
from speechboard_scoring.messages import Message, joined, sentences, translated


@login_required
def team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    member = membership_of(request.user, challenge)
    if member is None:
        return register(request, challenge)
    if "name" in request.POST:  # The form of the registration was still open.
        messages.warning(request, _("You are in a team already, so no other was registered."))
        return redirect("team", slug)
    form = TermsForm(request, challenge)
    if succeeds(form, lambda data: accept_terms(request.user, challenge, data.get("version"))):
        return redirect("team", slug)
    return _page(request, member, form)


@login_required
def manage_team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    if request.method != "POST":
        say_nothing_was_saved(request)
        return redirect("team", slug)
    if (member := membership_of(request.user, challenge)) is None:
        return no_longer_a_member(request, challenge)
    try:
        messages.success(request, _act(request, member))
    except Refused as refusal:
        if (action := request.POST.get("action", "")) in ("rename", "tracks", "answer", "describe"):
            messages.error(request, translated(sentences(_("Nothing was saved."), translated(refusal))))
            return _page(request, member, TermsForm(request, challenge, is_blank=True), refused=action)
        messages.error(request, translated(refusal))
    return redirect("team", slug)


def _page(request: SignedInRequest, member: Membership, terms_form: TermsForm, refused: str = "") -> HttpResponse:
    """`refused` names the action whose form comes back open, with what was typed in it."""
    own, challenge = member.team, member.challenge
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
    answers = own_answers(member)
    answers_form = AnswersForm(member, request.POST, request.FILES) if refused == "answer" else AnswersForm(member)
    answered = {answer.question for answer in answers}
    context = {
        "challenge": challenge,
        "team": own,
        "member": member,
        "form": terms_form,
        "names_form": RenameForm(own, request.POST if refused == "rename" else None),
        "invitation": request.build_absolute_uri(own.invitation_path),
        "before_leaving": _before_leaving(member),
        "phases": phases,
        "tracks": tracks if challenge.tracks.count() > 1 else [],
        "tracks_form": TracksForm(own, request.POST if refused == "tracks" else None),
        "why_tracks_are_fixed": management.why_tracks_are_fixed(own),
        "answers": answers,
        "has_fixed_files": bool(fixed_answers(member)),
        "answers_form": answers_form,
        "unanswered": [each for each in answers_form.questions if each.required and each not in answered],
        "papers": papers_of(own, request.POST if refused == "describe" else None),
    }
    return render(request, "teams/team.html", context)


def _before_leaving(member: Membership) -> str:
    own = member.team
    if not member.is_last:
        if member.is_binding:
            return _("Leave the team? You cannot join another one in this challenge.")
        return _("Leave the team? To return, you need its invitation link.")
    if not own.outlives_members:
        return _("You are the last member. If you leave, the team is deleted. Leave?")
    if not own.takes_part:
        return _(
            "You are the last member. If you leave, the organizers keep the team’s record, and you can no longer "
            "open its pages or ask questions for it. Leave?"
        )
    if own.is_approved and own.has_submitted():
        return _(
            "You are the last member. If you leave, the team’s results stay on the boards with nobody to act for it, "
            "and its invitation link stops working. Only you can return to it. Leave?"
        )
    return _("You are the last member. If you leave, the team stays registered, and only you can return to it. Leave?")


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
            if "has_teammates" in request.POST and member.is_last:
                raise Conflict(_("The others have left meanwhile, so you are the last member. Nothing was changed."))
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
            form = RenameForm(member.team, request.POST)
            if not form.is_valid():
                raise Refused(first_error(form))
            management.rename(member, **form.edits())
            return _("Your team's name and affiliation are saved.")
        case ["renew"]:
            management.renew_invitation(member)
            return _("The old invitation link no longer works.")
        case ["describe"]:
            ticked = [task for task in tasks_to_describe(member.team) if str(task.pk) in request.POST.getlist("tasks")]
            seen = {task.pk: sha256 for task in ticked if (sha256 := request.POST.get(f"seen.{task.pk}")) is not None}
            if not hand_in(member, request.FILES.get("pdf"), ticked, seen):
                return _("This is the same PDF as before, so nothing was changed.")
            titles = translated(joined(task.title_in_track for task in ticked))
            return _("Your system description is stored for {tasks}.").format(tasks=titles)
        case ["take-back", number] if number.isdecimal():
            take_back(member, int(number[:18]), request.POST.get("sha256", ""))
            return _("The description is taken back.")
        case ["tracks"]:
            choice = TracksForm(member.team, request.POST)
            if not choice.is_valid():
                raise Refused(first_error(choice))
            management.choose_tracks(member, choice.edits().get("tracks", choice["tracks"].initial))
            return _("Your team's tracks are saved.")
        case ["answer"]:
            answers = AnswersForm(member, request.POST, request.FILES)
            refuse_fixed_files(member, answers.files_by_slug())
            if not answers.questions:
                raise Refused(_("The questions are no longer asked."))
            if not answers.is_valid():
                raise Refused(first_error(answers))
            change_answers(member, answers.replies())
            return _("Your answers are saved.")
        case ["remove", number] if number.isdecimal():
            management.remove_member(member, int(number[:18]))
            return _("The member is removed, and the team has a new invitation link.")
        case ["promote", number] if number.isdecimal():
            management.make_captain(member, int(number[:18]))
            return _("The team has another captain.")
    raise Refused(_("That is not something that this page can do."))
