from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from speechboard.accounts.models import User
from speechboard.challenges.models import Announcement, AuditEntry, Challenge, Page, Phase, PublishedResult, Task, Track
from speechboard.challenges.terms import set_terms
from speechboard.teams.moderation import announce
from speechboard.web.admin import dashboard
from speechboard.web.admin.imports import import_challenge
from speechboard.web.admin.kinds import ranking_choices
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, ScopedStackedInline, ScopedTabularInline, change_url

SLUG_FROM_TITLE: dict[str, Sequence[str]] = {"slug": ["title"]}


class ChallengeForm(MergingForm):
    # Typed and not picked from a list, since a list would show every account of the site.
    organizer_emails = forms.CharField(
        label="Organizers",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="The e-mail addresses of their accounts, one on a line. An organizer cannot take themselves off.",
    )
    terms_text = forms.CharField(
        label="Terms",
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text="Markdown. A change makes a new version, which everyone must accept before their next upload.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["summary"].widget.attrs["rows"] = 2
        if self.instance.pk:
            self.initial["organizer_emails"] = "\n".join(user.email for user in self.instance.organizers.all())
            self.initial["terms_text"] = getattr(self.instance.current_terms, "text", "")

    def clean_organizer_emails(self) -> list[User]:
        emails = set(self.cleaned_data["organizer_emails"].lower().replace(",", " ").split())
        users = list(User.objects.filter(email__in=emails))
        if unknown := emails - {user.email for user in users}:
            raise forms.ValidationError(f"No account has the address {min(unknown)}. Ask them to sign up first.")
        return users


class TrackInline(ScopedTabularInline):
    model = Track
    prepopulated_fields = SLUG_FROM_TITLE

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1


class PageInline(ScopedStackedInline):
    model = Page
    prepopulated_fields = SLUG_FROM_TITLE


@admin.register(Challenge)
class ChallengeAdmin(ScopedAdmin):
    form = ChallengeForm
    list_display = ["title", "slug", "is_draft"]
    prepopulated_fields = SLUG_FROM_TITLE
    inlines = [TrackInline, PageInline]
    readonly_fields = ["outline"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        about = ("About", {"fields": ["title", "slug", "summary", "is_draft", "organizer_emails"]})
        entry = ["registration", "email_domains", "requires_affiliation", "max_team_size", "terms_text"]
        rules = [
            ("Registration", {"fields": entry}),
            ("Boards", {"fields": ["anonymous", "requires_description", "overall"]}),
        ]
        return [*([("Tasks and phases", {"fields": ["outline"]})] if obj else []), about, *rules]

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("import/", guarded(import_challenge), name="import"),
            path("<int:challenge_id>/dashboard/", guarded(dashboard.dashboard), name="dashboard"),
            path("<int:challenge_id>/export/<str:name>", guarded(dashboard.export), name="export"),
            *super().get_urls(),
        ]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff or request.user.is_superuser

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # An administrator has all rights without being listed.
        stays = [] if change and request.user.is_superuser else [request.user]
        form.instance.organizers.set([*stays, *form.cleaned_data["organizer_emails"]])
        set_terms(form.instance, form.cleaned_data["terms_text"])

    def response_post_save_add(self, request: HttpRequest, obj: Challenge) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj))

    response_post_save_change = response_post_save_add

    @admin.display(description="Outline")
    def outline(self, challenge: Challenge) -> str:
        tracks = challenge.tracks.prefetch_related("tasks__phases__active_setup")
        return render_to_string("admin/_outline.html", {"challenge": challenge, "tracks": tracks})


class PartAdmin(ScopedAdmin):
    """Saving leads back to the challenge, whose outline shows what to add next."""

    prepopulated_fields = SLUG_FROM_TITLE

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        return HttpResponseRedirect(change_url(obj.challenge))

    response_post_save_change = response_post_save_add


class TaskForm(MergingForm):
    ranking_metric = forms.ChoiceField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["ranking_metric"].choices = ranking_choices(self.instance)  # type: ignore[attr-defined]


class TaskInline(ScopedTabularInline):
    model = Task
    form = TaskForm
    prepopulated_fields = SLUG_FROM_TITLE


@admin.register(Track)
class TrackAdmin(PartAdmin):
    list_display = ["title", "challenge"]
    list_filter = [("challenge", OwnFilter)]
    fixed_once_saved = ("challenge",)
    inlines = [TaskInline]


class PhaseInline(ScopedTabularInline):
    model = Phase
    fields = readonly_fields = ("title", "opens_at", "closes_at", "feedback")
    can_add = can_delete = False


class PublishedResultInline(ScopedStackedInline):
    model = PublishedResult


@admin.register(Task)
class TaskAdmin(PartAdmin):
    form = TaskForm
    list_display = ["title", "track", "kind"]
    list_filter = [("track__challenge", OwnFilter)]
    fixed_once_saved = ("track",)
    inlines = [PhaseInline, PublishedResultInline]


@admin.register(Announcement)
class AnnouncementAdmin(ScopedAdmin):
    list_display = ["title", "challenge", "created_at"]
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
    list_display = ["created_at", "actor", "action", "challenge"]
    list_filter = [("challenge", OwnFilter)]
    search_fields = ["actor", "action"]
