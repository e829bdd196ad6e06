from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.utils.translation import get_language

from speechboard_scoring.messages import follow_language


class WebConfig(AppConfig):
    name = "speechboard.web"
    default = True

    def ready(self) -> None:
        follow_language(get_language)


class OrganizerAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "speechboard.web.admin_site.OrganizerSite"
