from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from speechboard.teams.models import SystemDescription
from speechboard.web.admin.review_form import ReviewForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin
from speechboard.web.admin.times import time_column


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
        form.decide(request.user)

    @admin.display(description="PDF")
    def pdf(self, description: SystemDescription) -> str:
        url = reverse("description", args=[description.team_id, description.task_id])
        return format_html('<a href="{}">{}</a>', url, _("Download"))
