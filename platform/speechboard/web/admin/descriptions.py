from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from speechboard.challenges.changes import Change
from speechboard.core.languages import as_written
from speechboard.teams.descriptions import moves_ranks, review
from speechboard.teams.models import SystemDescription
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin
from speechboard.web.admin.times import time_column


class ReviewForm(MergingForm):
    seen = forms.CharField(label="SHA-256", required=False, widget=forms.HiddenInput)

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


@admin.register(SystemDescription)
class DescriptionAdmin(ScopedAdmin):
    form = ReviewForm
    can_add = can_remove = False
    list_display = [
        "team",
        "task",
        "state",
        "pdf",
        time_column("received_at", pgettext_lazy("time of receipt", "Received")),
    ]
    list_select_related = ["team__challenge", "task__track__challenge"]
    list_filter = [("team__challenge", OwnFilter), "state"]
    search_fields = ["team__name"]
    fields = ["team", "task", "pdf", "received_at", "state", "note", "seen"]
    readonly_fields = ["team", "task", "pdf", "received_at"]

    def save_model(self, request: HttpRequest, obj: SystemDescription, form: Any, change: bool) -> None:
        if {"state", "note"} & set(form.changed_data):
            review(request.user, obj, obj.state, obj.note)

    @admin.display(description="PDF")
    def pdf(self, description: SystemDescription) -> str:
        url = reverse("description", args=[description.team_id, description.task_id])
        return format_html('<a href="{}">{}</a>', url, _("Download"))
