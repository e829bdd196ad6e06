"""System descriptions: a team hands one in for a task, and an organizer or a reviewer accepts or returns it."""

from collections.abc import Collection, Mapping

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase, TrackTask
from speechboard.challenges.orphans import delete_rows, schedule_deletion
from speechboard.core.errors import Conflict, NotAllowed, Refused, TooLarge
from speechboard.core.languages import as_written
from speechboard.core.storage import StoredFile, store
from speechboard.teams.mail import lazy_text, notify, notify_organizers, paragraphs
from speechboard.teams.models import Membership, SystemDescription, Team
from speechboard.teams.tracks import tracks_of
from speechboard_scoring.messages import Message, sentences, translated
from speechboard_scoring.messages.sizes import format_size

MAX_BYTES = 20 << 20

State = SystemDescription.State


def tasks_to_describe(team: Team) -> list[TrackTask]:
    tasks = TrackTask.objects.filter(track__in=tracks_of(team)).select_related("track__challenge")
    return [task for task in tasks if task.takes_descriptions]


def needs_description(team: Team, task: TrackTask) -> bool:
    """A team needs none if the task's contest ended without it, as when it came only for the permanent benchmark."""
    now = timezone.now()
    contest = [phase for phase in task.phases.all() if phase.reveal_at or phase.awaits_reveal]
    is_over = bool(contest) and all((team.deadline(phase) or now) < now for phase in contest)
    has_entered = team.submissions.filter(phase__in=contest, check_only=False, is_late=False)
    return team.takes_part and (not is_over or has_entered.exists())


_OUTCOMES: dict[str, str] = {
    State.RECEIVED: Message("received"),
    State.ACCEPTED: Message("accepted"),
    State.RETURNED: Message("returned"),
}


def described_teams(phase: Phase) -> set[int]:
    counting = phase.task.descriptions.exclude(state=State.RETURNED)
    if phase.final_at:
        counting = counting.exclude(late_since__gte=phase.final_at)
    return set(counting.values_list("team", flat=True))


def moves_ranks(description: SystemDescription, state: str) -> bool:
    """Returns whether a review that sets this state gives its team a rank in revealed results, or takes one away."""
    was_returned, is_returned = description.state == State.RETURNED, state == State.RETURNED
    is_let_in = state == State.ACCEPTED and description.late_since is not None
    team = description.team
    matters = description.challenge.requires_description and team.is_approved and team.is_in_revealed_results
    return matters and (was_returned != is_returned or is_let_in)


def why_not_taken(team: Team, task: TrackTask) -> str:
    """The reason is empty if the team may hand in a description now."""
    if not team.takes_part:
        return _("Your team is no longer taking part.")
    due_at = task.description_due_at
    if due_at is None or timezone.now() <= due_at or team.descriptions.filter(task=task, state=State.RETURNED).exists():
        return ""
    return _("The description for {track} / {task} was due on {time}.").format(
        track=task.track.local.title, task=task.local.title, time=task.challenge.time_text(due_at)
    )


def why_not_taken_back(description: SystemDescription) -> str:
    """The reason is empty if its team may take it back now."""
    team, task, now = description.team, description.task, timezone.now()
    if not team.takes_part:
        return _("Your team is no longer taking part.")
    if task.description_due_at and now > task.description_due_at:
        return _("This description was due already, so it can no longer be taken back.")
    revealed = team.submissions.filter(phase__task=task, phase__reveal_at__lte=now, check_only=False, is_late=False)
    if task.challenge.requires_description and revealed.exists():
        return _("Taking this description back would change revealed results. You can send a revised one.")
    return ""


def hand_in(
    member: Membership, pdf: File | None, tasks: Collection[TrackTask], seen: Mapping[int, str] | None = None
) -> bool:
    """One PDF may describe the team's systems for several tasks. Returns False if they all have this very file.

    By task, `seen` has the hash of the PDF that the person saw, which is empty if they saw none.
    """
    if pdf is None or b"%PDF-" not in pdf.read(1024):
        raise Refused(_("Choose a PDF file. Export your document as a PDF if it is in another format."))
    if pdf.size > MAX_BYTES:
        raise TooLarge(_("A system description may have {limit} at most.").format(limit=format_size(MAX_BYTES)))
    if not tasks:
        raise Refused(_("Tick the tasks that this PDF describes."))
    for task in tasks:
        if refusal := why_not_taken(member.team, task):
            raise NotAllowed(refusal)
    stored = store("descriptions", pdf)
    try:
        is_new = _record(member, stored, tasks, seen or {})
    except Conflict:
        default_storage.delete(stored.key)
        raise
    if not is_new:
        default_storage.delete(stored.key)
    return is_new


@transaction.atomic
def take_back(member: Membership, task_id: int, sha256: str) -> None:
    """`sha256` is that of the PDF which the person saw, as a teammate may have replaced it since."""
    member.challenge.lock()
    seen = member.team.descriptions.filter(task=task_id, sha256=sha256)
    if (description := seen.first()) is None:
        raise Conflict(_("Nothing was taken back, as that PDF was replaced or taken back while this page was open."))
    if refusal := why_not_taken_back(description):
        raise NotAllowed(refusal)
    action = Message("Took back the system description of {description}.", description=as_written(description))
    audit(member.user, member.challenge, action)
    delete_rows(seen)
    invalidate_boards(member.challenge)


@transaction.atomic
def review(reviewer: Viewer, description: SystemDescription, state: str, note: str) -> None:
    team, challenge = description.team, description.challenge
    invalidate_boards(challenge)
    accepted = {"late_since": None} if state == State.ACCEPTED else {}
    SystemDescription.objects.filter(pk=description.pk).update(state=state, note=note, **accepted)
    outcome = _OUTCOMES[state]
    action = Message(
        "Set the system description of {description} to {state}.", description=as_written(description), state=outcome
    )
    audit(reviewer, challenge, sentences(action, note))
    text = gettext_lazy("Your team's system description for {task} is {state}.")
    text = format_lazy(text, task=description.task, state=lazy_text(translated, outcome))
    subject = Message("Your system description is {state}", state=outcome)
    notify(challenge, [team], subject, paragraphs(text, note))


@transaction.atomic
def _record(member: Membership, stored: StoredFile, tasks: Collection[TrackTask], seen: Mapping[int, str]) -> bool:
    """A task that has this very file is left as it is, which keeps an acceptance."""
    invalidate_boards(member.challenge)
    own = member.team.descriptions
    same = own.filter(sha256=stored.sha256).exclude(state=State.RETURNED)
    new = [task for task in tasks if not same.filter(task=task).exists()]
    for present in own.filter(task__in=new):
        if seen.get(present.task_id, present.sha256) != present.sha256:
            problem = _("{file} was handed in for {task} while this page was open. To replace it, upload yours again.")
            raise Conflict(problem.format(file=present.file_name, task=present.task.title_in_track))
    schedule_deletion(own.filter(task__in=new).values_list("file_key", flat=True))
    content = {"file_key": stored.key, "file_name": stored.name, "sha256": stored.sha256, "received_at": timezone.now()}
    for task in new:
        late = {"late_since": timezone.now()} if _would_move_final_ranks(member.team, task) else {}
        values = content | late | {"state": State.RECEIVED, "note": ""}
        description = own.update_or_create(task=task, defaults=values)[0]
        if late:
            _ask_for_review(description)
        action = Message("Handed in the system description of {description}.", description=as_written(description))
        audit(member.user, member.challenge, action)
    return bool(new)


def _would_move_final_ranks(team: Team, task: TrackTask) -> bool:
    is_missing = not team.descriptions.filter(task=task).exclude(state=State.RETURNED).exists()
    is_ranked = team.submissions.filter(phase__task=task, phase__final_at__isnull=False).exists()
    return task.challenge.requires_description and is_missing and is_ranked


def _ask_for_review(description: SystemDescription) -> None:
    text = gettext_lazy(
        'The team "{team}" has described its system for {task} after the results were final. '
        "It gets its rank only if you accept the description."
    )
    notify_organizers(
        description.challenge,
        gettext_lazy("A late system description waits for you"),
        format_lazy(text, team=description.team, task=description.task),
        reverse("admin:teams_systemdescription_change", args=[description.pk]),
    )
