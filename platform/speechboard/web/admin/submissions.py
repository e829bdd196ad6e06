from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from speechboard.core.jobs import Status
from speechboard.submissions.models import Submission
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return Status.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Submission]) -> QuerySet[Submission]:
        return queryset.filter(evaluations__status=self.value()).distinct() if self.value() else queryset


@admin.register(Submission)
class SubmissionAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = ["id", "team", "sent_to", "label", "status", "received_at"]
    list_display_links = ["id", "label"]
    list_filter = [("team__challenge", OwnFilter), StatusFilter, "check_only"]
    search_fields = ["team__name", "system_name", "sha256"]
    fields = ["team", "phase", "sender", "received_at", "label", "description", "file_name", "size", "sha256", "runs"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Submission]:
        submissions = super().get_queryset(request).select_related("team", "phase__task__track__challenge")
        return submissions.prefetch_related("evaluations")

    @admin.display(description="Phase")
    def sent_to(self, submission: Submission) -> str:
        phase = submission.phase
        return f"{phase.challenge.slug}: {phase.path}"

    @admin.display
    def status(self, submission: Submission) -> str:
        return submission.evaluation.status

    @admin.display
    def sender(self, submission: Submission) -> str:
        return str(submission.user or "a deleted account")

    @admin.display(description="Evaluations")
    def runs(self, submission: Submission) -> str:
        return render_to_string("admin/_evaluations.html", {"submission": submission})
