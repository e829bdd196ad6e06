"""The decision on a system description, which organizers make in the admin and reviewers on a page of their own."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.changes import Change
from speechboard.core.languages import as_written
from speechboard.teams.descriptions import moves_ranks, review
from speechboard.teams.models import SystemDescription
from speechboard.web.admin.merging import MergingForm


class ReviewForm(MergingForm):
    seen = forms.CharField(label="SHA-256", required=False, widget=forms.HiddenInput)

    class Meta:
        model = SystemDescription
        fields = ["state", "note"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["note"].widget.attrs["rows"] = 4
        self.fields["seen"].show_hidden_initial, self.initial["seen"] = False, self.instance.sha256

    def clean_seen(self) -> None:
        if self.cleaned_data["seen"] != self.instance.sha256:
            self.data["seen"] = self.instance.sha256  # type: ignore[index]
            self.add_error(None, _("The team sent another PDF after you opened this page. Read it, and save again."))

    def changes(self, stored: SystemDescription) -> Iterable[Change]:
        if moves_ranks(stored, self.instance.state):
            yield Change.of_ranks(as_written(stored), "state", stored.state, self.instance.state)

    def decide(self, reviewer: Viewer) -> bool:
        """Returns whether there was anything to save."""
        if is_changed := bool({"state", "note"} & set(self.changed_data)):
            review(reviewer, self.instance, self.instance.state, self.instance.note)
        return is_changed
