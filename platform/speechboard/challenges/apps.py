from django.apps import AppConfig
from django.utils.translation import gettext_lazy


class ChallengesConfig(AppConfig):
    name = "speechboard.challenges"
    verbose_name = gettext_lazy("Challenges")
