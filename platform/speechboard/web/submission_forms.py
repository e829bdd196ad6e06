"""The forms on a submission's page."""

from functools import partial
from typing import Any

from django import forms

from speechboard.submissions.models import Submission, SystemLinks
from speechboard.submissions.uploads.declarations import changeable_questions, declared_values
from speechboard.web.conflicts import EditingForm
from speechboard.web.uploads import DeclarationsForm, DetailsForm


class EditDetailsForm(EditingForm, DetailsForm):
    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent, initial=vars(submission))


class EditLinksForm(EditingForm, forms.ModelForm):
    class Meta:
        model = SystemLinks
        fields = ["paper_url", "code_url"]
        field_classes = dict.fromkeys(fields, partial(forms.URLField, assume_scheme="https"))

    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent, instance=getattr(submission, "links", None))


class EditDeclarationsForm(EditingForm, DeclarationsForm):
    def __init__(self, submission: Submission, *sent: Any) -> None:
        super().__init__(*sent)
        self.ask(changeable_questions(submission), declared_values(submission), optional=submission.team.is_baseline)
