from django.apps import AppConfig
from django.utils.translation import gettext_lazy


class TeamsConfig(AppConfig):
    name = "speechboard.teams"
    verbose_name = gettext_lazy("Teams")
