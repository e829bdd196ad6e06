"""Answers to the questions of the registration."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Question
from speechboard.challenges.orphans import delete_rows
from speechboard.challenges.replies import Given, check_replies, questions_of
from speechboard.core.errors import Refused
from speechboard.core.storage import store
from speechboard.teams.erasure import was_erased
from speechboard.teams.models import Answer, Membership, Team
from speechboard_scoring.messages import Message

TEAM, MEMBER = Question.AskedOf.TEAM, Question.AskedOf.MEMBER


def own_answers(member: Membership) -> QuerySet[Answer]:
    """Returns the team's answers, and this person's own."""
    return member.team.answers.filter(Q(user=None) | Q(user=member.user)).select_related("question")


def fixed_answers(member: Membership) -> list[Answer]:
    """A file stays as it is once the organizers have decided on the team, as it may be signed."""
    return list(own_answers(member).exclude(file_key="")) if member.team.status != Team.Status.PENDING else []


def refuse_fixed_files(member: Membership, slugs: Container[str]) -> None:
    for answer in fixed_answers(member):
        if answer.question.slug in slugs:
            problem = _("“{question}”: {file} stays, and can be replaced only after the organizers have removed it.")
            raise Refused(problem.format(question=answer.question.local.title, file=answer.value))


def open_questions(member: Membership) -> list[Question]:
    """Returns the questions that this person may answer now."""
    fixed = {answer.question for answer in fixed_answers(member)}
    questions = questions_of(member.challenge, *([TEAM, MEMBER] if member.is_captain else [MEMBER]))
    return [question for question in questions if question not in fixed and not was_erased(member, question)]


def change_answers(member: Membership, given: Given) -> None:
    assert member.user
    questions = open_questions(member)
    with prepared_answers(questions, given, may_lack=questions) as answers, transaction.atomic():
        member.challenge.lock()
        save_answers(member.team, member.user, answers)
        if answers and member.team.status != Team.Status.PENDING:
            slugs = ", ".join(answer.question.slug for answer in answers)
            action = Message('Answered for "{team}" after its registration: {slugs}.', team=member.team, slugs=slugs)
            audit(member.user, member.challenge, action)


@contextmanager
def prepared_answers(
    questions: Sequence[Question], given: Given, may_lack: Sequence[Question] = ()
) -> Iterator[list[Answer]]:
    """Checks the answers and stores their files first, so that no transaction waits for the storage."""
    answers = _with_files(check_replies(questions, given, may_lack))
    try:
        yield answers
    except Refused:
        for key in filter(None, (answer.file_key for answer in answers)):
            default_storage.delete(key)
        raise


def save_answers(team: Team, user: User, answers: Sequence[Answer]) -> None:
    for answer in answers:
        answer.team, answer.user = team, user if answer.question.asked_of == MEMBER else None
        delete_rows(team.answers.filter(question=answer.question, user=answer.user))
        if answer.value:
            answer.save()


def _with_files(replies: Mapping[Question, str | File]) -> list[Answer]:
    for question, reply in replies.items():
        if question.kind == Question.Kind.FILE and reply and not isinstance(reply, File):
            raise Refused(_("“{question}”: this needs a file.").format(question=question.local.title))
    answers = []
    for question, reply in replies.items():
        if isinstance(reply, File):
            stored = store("answers", reply)
            answers.append(Answer(question=question, value=stored.name, file_key=stored.key))
        else:
            answers.append(Answer(question=question, value=reply))
    return answers
