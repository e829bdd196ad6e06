from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

# The index lists the models in the order of the work, not of the alphabet.
SECTIONS = {
    "challenges": [
        "Challenge",
        "Track",
        "TrackTask",
        "Question",
        "Announcement",
        "FaqEntry",
        "AuditEntry",
        "Phase",
        "DataFile",
    ],
    "teams": ["Team", "Inquiry", "Acceptance", "Download", "SystemDescription"],
    "submissions": ["Submission"],
    "accounts": ["User"],
    "legal": ["LegalPage"],
}

# Django's index names its columns to screen readers by these, and its own Chinese catalogue lacks them.
gettext_noop("Model name")
gettext_noop("Add link")
gettext_noop("Change or view list link")


class OrganizerSite(admin.AdminSite):
    site_header = site_title = gettext_lazy("Speechboard admin")
    index_title = gettext_lazy("Your challenges")
    # Each section's page extends admin/index.html, so that one is left as it is.
    index_template = "admin/own_challenges.html"
    enable_nav_sidebar = False

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Leaves out the routes that look up any row of any challenge."""
        return [url for url in super().get_urls() if getattr(url, "name", "") not in ("view_on_site", "autocomplete")]

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and getattr(request.user, "is_organizer", False)

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        # This module is loaded before the models are.
        from speechboard.challenges.approvals import awaiting_approval
        from speechboard.challenges.models import Challenge

        waiting = awaiting_approval() if request.user.is_superuser else []
        own = Challenge.objects.organized_by(request.user)
        return super().index(request, {"own_challenges": own, "awaiting_approval": waiting})

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page, so its rate limit cannot be sidestepped here."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied(_("The admin is for organizers, and this account organizes no challenge."))
        return redirect("admin:index")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        found = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        apps = [found[label] for label in SECTIONS if label in found]
        for app in apps:
            app["models"].sort(key=lambda entry: SECTIONS[app["app_label"]].index(entry["object_name"]))
        return apps
