from django.apps import AppConfig
from django.utils.translation import gettext_lazy


class AccountsConfig(AppConfig):
    name = "speechboard.accounts"
    verbose_name = gettext_lazy("Accounts")
