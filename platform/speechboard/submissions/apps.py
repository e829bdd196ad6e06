from django.apps import AppConfig
from django.utils.translation import gettext_lazy


class SubmissionsConfig(AppConfig):
    name = "speechboard.submissions"
    verbose_name = gettext_lazy("Submissions")
