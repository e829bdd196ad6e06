"""What a valid answer to a question is, be it from a page, the API or the command line."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.core.files import File
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from speechboard.challenges.models import Challenge, Question
from speechboard.core.errors import Refused
from speechboard_scoring.messages import joined, sentences, translated
from speechboard_scoring.messages.sizes import format_size

Given = Mapping[str, str | File]  # The keys are the questions' slugs.

MAX_FILE_BYTES = 20 << 20
YES, NO = "yes", "no"

_TICKS = dict.fromkeys(("yes", "true", "on", "1"), YES) | dict.fromkeys(("no", "false", "off", "0"), NO)


def questions_of(challenge: Challenge, *asked_of: str) -> list[Question]:
    return list(challenge.questions.filter(asked_of__in=asked_of, is_retired=False))


def takes_lines(question: Question) -> bool:
    """A declaration is one line, as it may be a board's column."""
    return question.kind == Question.Kind.TEXT and question.asked_of != Question.AskedOf.SUBMISSION


def longest_text(question: Question) -> int:
    """A declaration must fit a board's column, and the header of a resumable upload."""
    return 100 if question.asked_of == Question.AskedOf.SUBMISSION else 2000


def check_replies(
    questions: Sequence[Question], given: Given, may_lack: Collection[Question] = ()
) -> dict[Question, str | File]:
    """Returns the replies as they are stored. An empty one takes an answer back, and a missing one is left out."""
    if unknown := given.keys() - {question.slug for question in questions}:
        known = translated(joined(question.slug for question in questions)) or pgettext("questions", "none")
        problem = _('The challenge asks nothing under the name "{name}". It asks for: {known}.')
        raise Refused(problem.format(name=min(unknown)[:60], known=known))
    replies = {each: _spelled(each, given[each.slug]) for each in questions if each.slug in given}
    lacking = []
    for question in questions:
        reply = replies.get(question, "")
        is_empty = reply == "" or (question.kind == Question.Kind.CHECKBOX and reply == NO)
        if question.required and is_empty and (question in replies or question not in may_lack):
            lacking.append(str(_refusal(question, _what_to_give(question))))
    if lacking:
        raise Refused(translated(sentences(*lacking)))
    return replies


def check_file(name: str, file: File) -> None:
    if not 0 < file.size <= MAX_FILE_BYTES:
        problem = _("{name}: the file must not be empty, and may have {size} at most.")
        raise Refused(problem.format(name=name, size=format_size(MAX_FILE_BYTES)))


def given_under(prefix: str, *sources: Mapping[str, Any]) -> Given:
    return {key.removeprefix(prefix): each[key] for each in sources for key in each if key.startswith(prefix)}


def _spelled(question: Question, value: str | File) -> str | File:
    if isinstance(value, File):
        if question.kind != Question.Kind.FILE:
            raise _refusal(question, _("this takes no file"))
        check_file(question.local.title, value)
        return value
    if takes_lines(question):
        text = "\n".join(line.rstrip() for line in value.strip().splitlines())
    else:
        text = " ".join(value.split())
    if not text:
        return ""
    if question.kind == Question.Kind.CHECKBOX:
        known = _TICKS
    elif question.kind == Question.Kind.CHOICE:
        labels = {label: choice for choice, label in question.choice_labels.items()}
        spellings = labels | {choice: choice for choice in question.choice_list}
        known = {words.casefold(): choice for words, choice in spellings.items()} | spellings
    elif "\0" in text or len(text) > longest_text(question):
        raise _refusal(question, _("write up to {count} characters of plain text").format(count=longest_text(question)))
    else:
        return text
    if spelled := known.get(text) or known.get(text.casefold()):
        return spelled
    raise _refusal(question, _what_to_give(question))


def _what_to_give(question: Question) -> str:
    if question.kind == Question.Kind.CHOICE:
        return _("choose one of: {choices}").format(choices=translated(joined(question.choice_list)))
    if question.kind == Question.Kind.CHECKBOX:
        return _("this must be confirmed with yes") if question.required else _("answer yes or no")
    return _("this needs a file") if question.kind == Question.Kind.FILE else _("this needs an answer")


def _refusal(question: Question, problem: str) -> Refused:
    text = _("“{question}” ({slug}): {problem}.")
    return Refused(text.format(question=question.local.title, slug=question.slug, problem=problem))
