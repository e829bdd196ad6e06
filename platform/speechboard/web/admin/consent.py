"""A form whose save would show more, or move final results, comes back with a question first."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.challenges.audit import describe_change
from speechboard.challenges.changes import Change, consent_to, unanswered
from speechboard.core.languages import as_written
from speechboard_scoring.messages import Message

ASKS = "needs-consent"


class AskingForm(forms.ModelForm):
    """Consent names the changes that it was given to, so it covers none that an edit or a colleague added since."""

    questions: list[Change] = []

    def changes(self, stored: Any) -> Iterable[Change]:
        """Yields the changes from the stored row, or None for a new one, to `instance`. A subclass adds its own."""
        for field in self.instance._meta.concrete_fields if stored else ():
            if field.name in self.fields:
                old, new = getattr(stored, field.name), getattr(self.instance, field.name)
                if old != new:
                    change = Change.of_field(as_written(stored), field.name, old, new, stored)
                    yield replace(change, text=self.in_words(field.name, old, new))

    def in_words(self, name: str, old: object, new: object) -> str:
        """Describes a change by the field's label, where an import uses its key."""
        label = str(self[name].label)
        if new is True:
            return Message("“{label}” is ticked", label=label)
        if new is False:
            return Message("“{label}” is no longer ticked", label=label)
        # A label such as "Released to" would run into the words that follow it.
        return describe_change(Message("“{label}”", label=label), old, new)

    def full_clean(self) -> None:
        super().full_clean()
        if not self.is_bound or self.errors or self.cleaned_data.get("DELETE"):
            return
        stored = type(self.instance)._default_manager.filter(pk=self.instance.pk).first()
        try:
            self.questions = [change for change in self.changes(stored) if change.needs_consent]
        except forms.ValidationError as error:
            self.add_error(None, error)
        if unanswered(self.questions, self.data.get("consent", "")):
            self.add_error(None, forms.ValidationError(_("This waits for your yes at the top of the page."), ASKS))


def question_context(context: dict[str, Any], consent: str) -> dict[str, Any]:
    """For the page of a row, with the forms of its lists. A question is not shown as an error."""
    formsets = [inline.formset for inline in context["inline_admin_formsets"]]
    every = [context["adminform"].form, *(form for formset in formsets for form in formset.forms)]
    questions = [question for form in every for question in getattr(form, "questions", [])]
    if not questions:
        return {}
    asking = sum(form.has_error("__all__", ASKS) for form in every)
    return {
        "questions": questions,
        "consent": consent_to(questions),
        "has_consent": not unanswered(questions, consent),
        "errors": context["errors"] if len(context["errors"]) > asking else [],
    }
