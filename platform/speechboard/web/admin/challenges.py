from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from speechboard.challenges.models import (
    Announcement,
    AuditEntry,
    Challenge,
    Page,
    Phase,
    PublishedResult,
    Question,
    Track,
    TrackTask,
)
from speechboard.teams.moderation import announce
from speechboard.teams.reviewers import set_reviewers
from speechboard.web.admin import dashboard
from speechboard.web.admin.challenge_form import ChallengeForm
from speechboard.web.admin.deleting import confirm_deletion
from speechboard.web.admin.images import ImageInline
from speechboard.web.admin.imports import import_challenge
from speechboard.web.admin.kinds import ranking_choices
from speechboard.web.admin.mailings import mail_teams
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.previews import preview
from speechboard.web.admin.rule_fields import RuleField, ScalesField
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, ScopedStackedInline, ScopedTabularInline, change_url
from speechboard.web.admin.set_up import set_up
from speechboard.web.admin.templates import start_from_template
from speechboard.web.admin.times import time_column
from speechboard.web.admin.translating import title_column
from speechboard_scoring.task import task_names


class TrackInline(ScopedTabularInline):
    model = Track

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1


class PageInline(ScopedStackedInline):
    model = Page


@admin.register(Challenge)
class ChallengeAdmin(ScopedAdmin):
    form = ChallengeForm
    list_display = [title_column(Challenge), "slug", "is_draft"]
    prepopulated_fields = {"slug": ["title"]}
    inlines = [TrackInline, PageInline, ImageInline]
    readonly_fields = ["outline", "questions"]
    actions = None  # A challenge is deleted singly, after its title was typed.

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        about = (
            pgettext("section of a form", "About"),
            {"fields": ["title", "slug", "summary", "contact_email", "time_zone", "is_draft", "citation"]},
        )
        entry = [
            *("registration", "email_domains", "registration_opens_at", "registration_closes_at"),
            *("registration_closed", "requires_affiliation", "max_team_size", "terms_text"),
            *(["questions"] if obj else []),
        ]
        rules = [
            (_("People"), {"fields": ["organizer_emails", "reviewer_emails"]}),
            (_("Registration"), {"fields": entry}),
            (_("Boards"), {"fields": ["anonymous", "requires_description", "overall"]}),
            (_("Privacy"), {"fields": ["erase_at"]}),
        ]
        return [*([(_("Tasks and phases"), {"fields": ["outline"]})] if obj else []), about, *rules]

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("import/", guarded(import_challenge), name="import"),
            path("templates/", guarded(start_from_template), name="templates"),
            path("<int:challenge_id>/set-up/", guarded(set_up), name="set_up"),
            path("<int:challenge_id>/preview/<slug:viewer>/", guarded(preview), name="preview_as"),
            path("<int:challenge_id>/mail/", guarded(mail_teams), name="mail_teams"),
            path("<int:challenge_id>/dashboard/", guarded(dashboard.dashboard), name="dashboard"),
            path("<int:challenge_id>/export/<str:name>", guarded(dashboard.export), name="export"),
            *super().get_urls(),
        ]

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        return confirm_deletion(request, self.get_object(request, object_id))

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return getattr(request.user, "may_create_challenges", False)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # An administrator has all rights without being listed.
        stays = [] if change and request.user.is_superuser else [request.user]
        form.instance.organizers.set([*stays, *form.cleaned_data["organizer_emails"]])
        if "reviewer_emails" in form.changed_data:
            set_reviewers(form.instance, form.cleaned_data["reviewer_emails"])
        form.save_terms()

    def response_post_save_add(self, request: HttpRequest, obj: Challenge) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj))

    response_post_save_change = response_post_save_add

    @admin.display(description=gettext_lazy("Outline"))
    def outline(self, challenge: Challenge) -> str:
        tracks = challenge.tracks.prefetch_related("tasks__phases__active_setup")
        return render_to_string("admin/_outline.html", {"challenge": challenge, "tracks": tracks})

    @admin.display(description=pgettext_lazy("form", "Questions"))
    def questions(self, challenge: Challenge) -> str:
        return render_to_string("admin/_questions.html", {"challenge": challenge})


class PartAdmin(ScopedAdmin):
    """Saving leads back to the challenge, whose outline shows what to add next."""

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj.challenge))

    response_post_save_change = response_post_save_add


class TaskForm(MergingForm):
    ranking_metric = forms.ChoiceField(label=gettext_lazy("Ranking metric"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["ranking_metric"].choices = ranking_choices(self.instance)  # type: ignore[attr-defined]
        if "ranking" in self.fields:
            scales = [scale.metric for scale in self.instance.rating_scales]
            self.fields["ranking"].widget.metrics = [*self.instance.possible_metrics(), *scales]


class TaskInline(ScopedTabularInline):
    model = TrackTask
    form = TaskForm
    exclude = ["description_due_at", "ranking", "scales"]


@admin.register(Track)
class TrackAdmin(PartAdmin):
    list_display = [title_column(Track), "challenge"]
    list_filter = [("challenge", OwnFilter)]
    fixed_once_saved = ("challenge",)
    inlines = [TaskInline]


class PhaseInline(ScopedTabularInline):
    model = Phase
    fields = readonly_fields = ("title", "opens_at", "closes_at", "feedback")
    can_add = can_delete = False


class PublishedResultInline(ScopedStackedInline):
    model = PublishedResult


@admin.register(TrackTask)
class TaskAdmin(PartAdmin):
    form = TaskForm
    list_display = [title_column(TrackTask), "track", "kind"]
    list_filter = [("track__challenge", OwnFilter)]
    fixed_once_saved = ("track",)
    parent_first = "track"
    inlines = [PhaseInline, PublishedResultInline]

    def own_fieldsets(self, request: HttpRequest, obj: Any) -> list[Any]:
        """A rule is made of the kind's metrics, so it is offered once the task has its kind."""
        sections: list[Any] = [
            (None, {"fields": ["track", "title", "slug", "kind", "ranking_metric", "description_due_at"]})
        ]
        if obj and obj.kind in task_names():
            folded = [] if obj.ranking else ["collapse"]
            sections.append((_("Ranking by several metrics"), {"fields": ["ranking"], "classes": ["rows", *folded]}))
            if obj.scorer.can_be_rated:
                folded = [] if obj.scales else ["collapse"]
                sections.append((_("Scales of ratings"), {"fields": ["scales"], "classes": ["rows", *folded]}))
        return sections

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if field_class := {"ranking": RuleField, "scales": ScalesField}.get(db_field.name):
            return field_class(label=capfirst(db_field.verbose_name), required=False)
        return super().formfield_for_dbfield(db_field, request, **kwargs)


@admin.register(Question)
class QuestionAdmin(PartAdmin):
    list_display = [title_column(Question), "asked_of", "kind", "required", "is_public", "is_retired", "challenge"]
    list_filter = [("challenge", OwnFilter)]
    fixed_once_saved = ("challenge",)
    parent_first = "challenge"
    formfield_overrides = {models.TextField: {"widget": forms.Textarea({"rows": 3, "class": "vLargeTextField"})}}

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"position": self.parent_of_new(request).questions.count()}


@admin.register(Announcement)
class AnnouncementAdmin(ScopedAdmin):
    list_display = [title_column(Announcement), "challenge", time_column("created_at", gettext_lazy("Posted"))]
    list_filter = [("challenge", OwnFilter)]
    fixed_once_saved = ("challenge",)

    def save_model(self, request: HttpRequest, obj: Announcement, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.pk = announce(obj).pk


@admin.register(AuditEntry)
class AuditAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = [
        time_column("created_at", pgettext_lazy("moment", "Time")),
        "shown_actor",
        "shown_action",
        "challenge",
    ]
    fields = ["challenge", "shown_actor", "shown_action", "created_at"]
    list_select_related = ["challenge"]
    list_filter = [("challenge", OwnFilter)]
    search_fields = ["actor", "action"]

    @admin.display(description=gettext_lazy("actor"), ordering="actor")
    def shown_actor(self, entry: AuditEntry) -> str:
        return entry.shown_actor

    @admin.display(description=pgettext_lazy("audit", "action"), ordering="action")
    def shown_action(self, entry: AuditEntry) -> str:
        return str(entry)
