"""What a team declares about a submission, in answer to the organizers' questions."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.accounts.throttle import throttle
from speechboard.challenges.audit import audit, describe_change
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Question
from speechboard.challenges.orphans import delete_rows
from speechboard.challenges.replies import Given, check_file, check_replies, questions_of
from speechboard.core.errors import NotAllowed, Refused
from speechboard.core.storage import plain_name, sha256_of, store
from speechboard.display.labels import clauses
from speechboard.submissions.contest.choices import choices_are_open
from speechboard.submissions.models import Attachment, Submission
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message

PREFIX = "declare."  # It stands before a question's slug, in a form and in an upload's metadata.
ATTACHMENTS_AN_HOUR = 60
ATTACHMENTS_KEPT_FOR = timedelta(days=1)


class Declared(NamedTuple):
    """A checked declaration. A resumable upload keeps these, so that no later change of a question can refuse it."""

    question_id: int
    value: str
    file_key: str


def declaration_questions(challenge: Challenge) -> list[Question]:
    return questions_of(challenge, Question.AskedOf.SUBMISSION)


def read_declarations(
    team: Team, given: Given, *, check_only: bool = False, earlier: Submission | None = None
) -> list[Declared]:
    """A free check and a baseline need none. What `earlier` has declared need not be given again."""
    questions = declaration_questions(team.challenge)
    known = [each.question for each in earlier.declarations.all()] if earlier else []
    may_lack = questions if check_only or team.is_baseline else known
    # A script or an open page may still answer what is no longer asked.
    retired = set(team.challenge.questions.filter(is_retired=True).values_list("slug", flat=True) if given else ())
    given = {slug: value for slug, value in given.items() if value != "" and slug not in retired}
    return _declared(team, questions, given, may_lack)


def record_declarations(submission: Submission, declared: Iterable[Sequence]) -> None:
    asked = submission.challenge.questions.all()
    for question_id, value, file_key in declared:
        replaced = submission.declarations.filter(question=question_id)
        if not replaced.filter(value=value, file_key=file_key).exists():
            delete_rows(replaced)
            if value and asked.filter(pk=question_id).exists():
                submission.declarations.create(question_id=question_id, value=value, file_key=file_key)


def may_redeclare(user: User, submission: Submission) -> bool:
    """A declaration can decide who wins a condition, so a team's are fixed with its choices."""
    is_open = choices_are_open(submission.team, submission.phase)
    return is_open or not submission.may_count or submission.challenge.is_organized_by(user)


def redeclare(user: User, submission: Submission, given: Given) -> None:
    """The caller checks that the user may open the submission. What is not given stays."""
    if not may_redeclare(user, submission):
        raise NotAllowed(_("The deadline has passed, so only the organizers can change these declarations."))
    questions = changeable_questions(submission)
    change_declarations(user, submission, _declared(submission.team, questions, given, may_lack=questions))


def changeable_questions(submission: Submission) -> list[Question]:
    """Includes the retired questions that the submission has answered, which a board may still show."""
    answered = Q(pk__in=submission.declarations.values("question"))
    asked = Q(asked_of=Question.AskedOf.SUBMISSION, is_retired=False)
    return list(submission.challenge.questions.filter(asked | answered))


@transaction.atomic
def change_declarations(user: User | None, submission: Submission, declared: Iterable[Sequence]) -> None:
    invalidate_boards(submission.phase)
    before = declared_values(submission)
    record_declarations(submission, declared)
    after = declared_values(submission)
    changes = [
        describe_change(slug, before.get(slug), after.get(slug))
        for slug in before | after
        if before.get(slug) != after.get(slug)
    ]
    if changes and not submission.check_only:
        listed = clauses(changes)
        action = Message("Changed the declarations of {submission}: {changes}.", submission=submission, changes=listed)
        audit(user, submission.challenge, action)


def declared_values(submission: Submission) -> dict[str, str]:
    return dict(submission.declarations.values_list("question__slug", "value"))


def attach(team: Team, file: File) -> Attachment:
    check_file(file.name or _("The attachment"), file)
    same = team.attachments.filter(sha256=sha256_of(file), name=plain_name(file.name or ""))
    if same.update(sent_at=timezone.now()):
        return same.latest("pk")
    throttle(f"attach/{team.pk}", ATTACHMENTS_AN_HOUR, 60, _("Too many attached files."))
    stored = store("attachments", file)
    return team.attachments.create(name=stored.name, sha256=stored.sha256, file_key=stored.key)


def drop_attachments() -> None:
    """Drops old attachments. A file that a declaration has named stays with that declaration."""
    old = Attachment.objects.filter(sent_at__lt=timezone.now() - ATTACHMENTS_KEPT_FOR)
    delete_rows(old.exclude(team__in=Team.objects.filter(partial_uploads__finished=False)))


def _declared(
    team: Team, questions: Sequence[Question], given: Given, may_lack: Collection[Question]
) -> list[Declared]:
    declared = []
    for question, reply in check_replies(questions, given, may_lack).items():
        if isinstance(reply, str) and not (reply and question.kind == Question.Kind.FILE):
            declared.append(Declared(question.pk, reply, ""))
            continue
        sent = team.attachments.order_by("sent_at")
        attachment = attach(team, reply) if isinstance(reply, File) else sent.filter(sha256=reply).last()
        if attachment is None:
            refusal = _("“{question}” ({slug}): this needs a file, or the id of an attached one.")
            raise Refused(refusal.format(question=question.local.title, slug=question.slug))
        declared.append(Declared(question.pk, attachment.name, attachment.file_key))
    return declared
