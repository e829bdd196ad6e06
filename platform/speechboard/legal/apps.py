from django.apps import AppConfig
from django.utils.translation import gettext_lazy


class LegalConfig(AppConfig):
    name = "speechboard.legal"
    verbose_name = gettext_lazy("Privacy notice and imprint")
