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

SECTIONS = ["challenges", "teams", "submissions", "accounts"]

# Django's index names its columns to screen readers by these, and its own Chinese catalogue lacks them.
gettext_noop("Model name")
gettext_noop("Add link")
gettext_noop("Change or view list link")


class OrganizerSite(admin.AdminSite):
    site_header = site_title = gettext_lazy("Speechboard admin")
    index_title = gettext_lazy("Your challenges")
    # Not admin/index.html, which each section's page extends too.
    index_template = "admin/own_challenges.html"
    enable_nav_sidebar = False

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Without the routes that look up any row of any challenge."""
        return [url for url in super().get_urls() if getattr(url, "name", "") not in ("view_on_site", "autocomplete")]

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and getattr(request.user, "is_organizer", False)

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from speechboard.challenges.models import Challenge  # this module is loaded before the models are

        return super().index(request, {"own_challenges": Challenge.objects.organized_by(request.user)})

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page, so its rate limit cannot be sidestepped here."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied(_("The admin is for organizers, and this account organizes no challenge."))
        return redirect("admin:index")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """In the order of the work, not of the alphabet."""
        models = list(self._registry)
        apps = [app for app in super().get_app_list(request, app_label) if app["app_label"] in SECTIONS]
        for app in apps:
            app["models"].sort(key=lambda entry: models.index(entry["model"]))
        return sorted(apps, key=lambda app: SECTIONS.index(app["app_label"]))
