from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.core.jobs import Status
from speechboard.submissions.models import Submission
from speechboard.web.admin.fair_play import fair_play
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin
from speechboard.web.admin.times import time_column
from speechboard_scoring.messages.sizes import format_size


class StatusFilter(admin.SimpleListFilter):
    title = gettext_lazy("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return Status.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Submission]) -> QuerySet[Submission]:
        return queryset.filter(evaluations__status=self.value()).distinct() if self.value() else queryset


@admin.register(Submission)
class SubmissionAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = [
        "id",
        "team",
        "sent_to",
        "label",
        "status",
        time_column("received_at", pgettext_lazy("time of receipt", "Received")),
    ]
    list_display_links = ["id", "label"]
    list_filter = [("team__challenge", OwnFilter), StatusFilter, "check_only"]
    search_fields = ["team__name", "system_name", "sha256"]
    fields = [
        "team",
        "phase",
        "sender",
        "received_at",
        "label",
        "description",
        "declared",
        "file_name",
        "file_size",
        "sha256",
        "voided",
        "runs",
    ]

    def get_urls(self) -> list[URLPattern]:
        page = path("fair-play/<int:challenge_id>/", self.admin_site.admin_view(fair_play), name="fair_play")
        return [page, *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Submission]:
        submissions = super().get_queryset(request).select_related("team", "phase__task__track__challenge")
        return submissions.prefetch_related("evaluations")

    @admin.display(description=gettext_lazy("Phase"))
    def sent_to(self, submission: Submission) -> str:
        phase = submission.phase
        return f"{phase.challenge.slug}: {phase.path}"

    @admin.display(description=pgettext_lazy("of a submission", "Label"))
    def label(self, submission: Submission) -> str:
        return submission.label

    @admin.display(description=gettext_lazy("status"))
    def status(self, submission: Submission) -> str:
        return submission.evaluation.get_status_display().lower()

    @admin.display(description=gettext_lazy("size"))
    def file_size(self, submission: Submission) -> str:
        return format_size(submission.size)

    @admin.display(description=gettext_lazy("Sender"))
    def sender(self, submission: Submission) -> str:
        return str(submission.user or _("a deleted account"))

    @admin.display(description=gettext_lazy("Declared"))
    def declared(self, submission: Submission) -> str:
        pairs = [(each.question, each.shown_value) for each in submission.declarations.select_related("question")]
        return format_html_join("", "<div>{}: {}</div>", pairs) or _("Nothing")

    @admin.display(description=gettext_lazy("Voided"))
    def voided(self, submission: Submission) -> str:
        url = f"{reverse('admin:voids', args=[submission.team_id])}?submission={submission.pk}"
        if void := submission.void:
            return format_html(_('Yes: {reason} <a href="{url}">Restore it</a>'), reason=void.reason, url=url)
        return _("No") if submission.check_only else format_html(_('No. <a href="{url}">Void it</a>'), url=url)

    @admin.display(description=pgettext_lazy("model", "evaluations"))
    def runs(self, submission: Submission) -> str:
        return render_to_string("admin/_evaluations.html", {"submission": submission})
