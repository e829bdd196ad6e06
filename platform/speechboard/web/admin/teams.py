from typing import Any

from django.contrib import admin, messages
from django.db.models import BLANK_CHOICE_DASH, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from speechboard.core.errors import Refused
from speechboard.teams.models import Acceptance, Allowance, Membership, Team
from speechboard.teams.moderation import reset_path, set_status
from speechboard.web.admin.scoped import OwnFilter, ScopedAdmin, ScopedTabularInline, own


class MembershipInline(ScopedTabularInline):
    model = Membership
    verbose_name_plural = "Members (deleting a row also lets that person join another team)"
    fields = ("person", "is_captain", "joined_at", "left_at", "password")
    readonly_fields = ("person", "joined_at", "left_at", "password")
    can_add = False

    @admin.display
    def person(self, membership: Membership) -> str:
        return f"{membership.user.name} <{membership.user.email}>" if membership.user else "A deleted account"

    @admin.display
    def password(self, membership: Membership) -> str:
        url = reverse("admin:reset_link", args=[membership.pk or 0])
        return format_html('<a href="{}">Reset link</a>', url) if membership.user else ""


class AllowanceInline(ScopedTabularInline):
    model = Allowance
    verbose_name_plural = "Extra submissions and time"


@admin.register(Team)
class TeamAdmin(ScopedAdmin):
    can_add = False
    list_display = ["name", "status", "affiliation", "captain", "challenge", "created_at"]
    list_filter = [("challenge", OwnFilter), "status"]
    search_fields = ["name", "alias", "affiliation", "memberships__user__email"]
    fields = ["challenge", "name", "alias", "affiliation", "status", "reason", "system_description", "created_at"]
    readonly_fields = ["challenge", "alias", "system_description", "created_at"]
    inlines = [MembershipInline, AllowanceInline]
    actions = ["approve", "decline"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.reset_link)
        return [path("members/<int:membership_id>/reset/", view, name="reset_link"), *super().get_urls()]

    def get_action_choices(self, request: HttpRequest, default_choices: Any = BLANK_CHOICE_DASH) -> list[Any]:
        """Deleting goes last: an organizer comes here to approve."""
        choices = super().get_action_choices(request, default_choices)
        return sorted(choices, key=lambda choice: choice[0] == "delete_selected")

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)
        if "status" in form.changed_data:
            set_status(request.user, obj, obj.status, obj.reason)

    @admin.display
    def captain(self, team: Team) -> str:
        return ", ".join(team.members.filter(is_captain=True).values_list("user__email", flat=True))

    @admin.display
    def system_description(self, team: Team) -> str:
        url = reverse("description", args=[team.pk])
        return format_html('<a href="{}">Download the PDF</a>', url) if team.description_key else "None yet"

    @admin.action(description="Approve the selected teams")
    def approve(self, request: HttpRequest, teams: QuerySet[Team]) -> None:
        self._decide(
            request, teams.filter(status__in=[Team.Status.PENDING, Team.Status.DECLINED]), Team.Status.APPROVED
        )

    @admin.action(description="Decline the selected teams")
    def decline(self, request: HttpRequest, teams: QuerySet[Team]) -> None:
        self._decide(request, teams.filter(status=Team.Status.PENDING), Team.Status.DECLINED)

    def _decide(self, request: HttpRequest, teams: QuerySet[Team], status: str) -> None:
        for team in teams:
            set_status(request.user, team, status)
        messages.success(request, f"{len(teams)} team(s) {status}. Teams that were not waiting are left as they are.")

    def reset_link(self, request: HttpRequest, membership_id: int) -> HttpResponse:
        member = get_object_or_404(own(Membership, request), pk=membership_id)
        context = self.admin_site.each_context(request) | {"title": f"Reset the password of {member.user}"}
        if request.method == "POST":
            try:
                context["link"] = request.build_absolute_uri(reset_path(request.user, member))
            except Refused as refusal:
                messages.error(request, str(refusal))
        return render(request, "admin/reset_link.html", context)


@admin.register(Acceptance)
class AcceptanceAdmin(ScopedAdmin):
    can_add = can_change = can_remove = False
    list_display = ["user", "terms", "accepted_at"]
    list_filter = [("terms", OwnFilter)]
    fields = ["user", "terms", "accepted_at", "text"]

    @admin.display
    def text(self, acceptance: Acceptance) -> str:
        return acceptance.terms.text
