from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from speechboard.core.languages import Translatable


class LegalPage(Translatable):
    """The operator's own text about the whole site. Speechboard supplies none."""

    class Kind(models.TextChoices):
        PRIVACY = "privacy", _("Privacy notice")
        IMPRINT = "imprint", _("Imprint")

    kind = models.CharField(pgettext_lazy("model", "page"), max_length=20, choices=Kind, unique=True)
    body = models.TextField(
        _("body"),
        help_text=_("Markdown. It is public as soon as you save it, and the footer of each page links to it."),
    )

    TRANSLATED = ("body",)

    class Meta:
        ordering = ["-kind"]  # The privacy notice comes first.
        verbose_name = _("legal page")
        verbose_name_plural = _("legal pages")

    def __str__(self) -> str:
        return str(self.get_kind_display())

    def get_absolute_url(self) -> str:
        return reverse(self.kind)
