"""The forms on a submission's page. A tab may stay open for days, so each saves only what was edited in it."""

from functools import partial
from typing import Any

from django import forms

from speechboard.submissions.models import Submission, SystemLinks
from speechboard.submissions.uploads.declarations import changeable_questions, declared_values
from speechboard.web.conflicts import report_conflict
from speechboard.web.uploads import DeclarationsForm, DetailsForm


class _Editing(forms.BaseForm):
    """Each field also sends the value that it first showed."""

    def __init__(self, *sent: Any, **settings: Any) -> None:
        super().__init__(*sent, **settings)
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any] | None:
        for name in self.edits():
            if self[name].html_initial_name in self.data:
                report_conflict(self[name])
        return super().clean()

    def edits(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in self.changed_data}


class EditDetailsForm(_Editing, DetailsForm):
    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent, initial=vars(submission))


class EditLinksForm(_Editing, forms.ModelForm):
    class Meta:
        model = SystemLinks
        fields = ["paper_url", "code_url"]
        field_classes = dict.fromkeys(fields, partial(forms.URLField, assume_scheme="https"))

    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent, instance=getattr(submission, "links", None))


class EditDeclarationsForm(_Editing, DeclarationsForm):
    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent)
        self.ask(changeable_questions(submission), declared_values(submission), optional=submission.team.is_baseline)
