"""A challenge's questions as the fields of a form."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.challenges.models import Challenge, Question
from speechboard.challenges.replies import MAX_FILE_BYTES, NO, YES, Given, given_under, longest_text, takes_lines
from speechboard.display.labels import titled
from speechboard.web.markdown import render_markdown
from speechboard_scoring.messages import sentences, translated
from speechboard_scoring.messages.sizes import format_size

Kind = Question.Kind


class LinesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser counts a line end as one character against the limit, and sends two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QuestionsForm(forms.Form):
    PREFIX = "answer."

    questions: Sequence[Question] = ()

    def ask(
        self, questions: Sequence[Question], known: Mapping[str, str] | None = None, optional: bool = False
    ) -> None:
        """With `known`, the form edits earlier replies, and gives only those that were changed in it."""
        self.questions, self._edits = questions, known is not None
        for question in questions:
            reply = (known or {}).get(question.slug)
            field = self.fields[self.PREFIX + question.slug] = _field(question, reply)
            field.required = question.required and not optional and not (question.kind == Kind.FILE and reply)
            field.show_hidden_initial = self._edits and question.kind != Kind.FILE
        if questions:
            self.fields["asked"] = forms.CharField(initial=_digest(questions), required=False, widget=forms.HiddenInput)

    def question_fields(self) -> Iterable[forms.BoundField]:
        return [self[self.PREFIX + question.slug] for question in self.questions]

    def clean_asked(self) -> None:
        """A question may be reworded until it has an answer, and nobody is to answer words that they have not seen."""
        if self.cleaned_data["asked"] not in ("", digest := _digest(self.questions)):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["asked"] = digest
            self.add_error(None, _("The questions changed while this page was open. Read them again."))

    def replies(self) -> Given:
        given = {}
        for question in self.questions:
            name = self.PREFIX + question.slug
            value = self.cleaned_data[name]
            if value is not None and (name in self.changed_data or not self._edits):
                given[question.slug] = (YES if value else NO) if question.kind == Kind.CHECKBOX else value
        return given

    def files_by_slug(self) -> Given:
        """An older page may have sent a file that this form no longer has a field for."""
        return given_under(self.PREFIX, self.files)


def first_error(form: forms.Form) -> str:
    name, errors = next(iter(form.errors.items()))
    return titled(form[name].label, errors[0]) if name in form.fields else str(errors[0])


def _field(question: Question, reply: str | None) -> forms.Field:
    challenge: Challenge = question.challenge
    notes = [question.local.help]
    if question.is_public:
        notes.append(_("Shown on the leaderboard."))
    if question.asked_of == Question.AskedOf.MEMBER:
        notes.append(_("Only you and the organizers see this, and it is deleted with your account."))
    if question.kind == Kind.FILE:
        limit = _("Up to {size}.").format(size=format_size(MAX_FILE_BYTES))
        notes.append(translated(sentences(limit, _("A new file replaces the one that is stored.") if reply else "")))
    help_text = render_markdown("\n\n".join(notes), challenge)
    common: dict[str, Any] = {"label": question.local.title, "help_text": help_text}
    if question.kind == Kind.CHECKBOX:
        return forms.BooleanField(initial=reply == YES, **common)
    if question.kind == Kind.CHOICE:
        choices = [("", _("Choose…")), *question.choice_labels.items()]
        return forms.ChoiceField(choices=choices, initial=reply, **common)
    if question.kind == Kind.FILE:
        return forms.FileField(**common)
    widget = forms.Textarea({"rows": 3}) if takes_lines(question) else forms.TextInput()
    return LinesField(max_length=longest_text(question), initial=reply, widget=widget, **common)


def _digest(questions: Sequence[Question]) -> str:
    wording = [[getattr(each, name) for name in Question.FIXED_BY_ANSWERS] for each in questions]
    return hashlib.sha256(json.dumps(wording).encode()).hexdigest()[:16]
