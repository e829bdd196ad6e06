from django.core.validators import URLValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from speechboard.submissions.models.submission import Submission

_WEB = URLValidator(["https", "http"])


class SystemLinks(models.Model):
    """A permanent benchmark shows these beside a submission's system."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="links")
    paper_url = models.URLField(_("address of the paper"), max_length=500, blank=True, validators=[_WEB])
    code_url = models.URLField(_("address of the code"), max_length=500, blank=True, validators=[_WEB])

    class Meta:
        verbose_name = verbose_name_plural = _("links of a system")

    def __str__(self) -> str:
        return str(self.submission)
