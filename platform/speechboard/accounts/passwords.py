from django.contrib.auth import password_validation
from django.utils.translation import gettext as _


class MinimumLengthValidator(password_validation.MinimumLengthValidator):
    def get_error_message(self) -> str:
        """Django's own text differs from the entry in its catalogues, and so stays English."""
        return _("This password is too short. Use at least {count} characters.").format(count=self.min_length)
