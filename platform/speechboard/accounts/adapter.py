import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from django.contrib import messages
from django.http import HttpRequest

from speechboard.accounts.addresses import TAKEN, holders, is_anothers
from speechboard.accounts.models import User

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """A mail server that is down must not turn a sign-up into an error page."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("Mail to %s was not sent: %s", email, error)

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        user = super().authenticate(request, **credentials)
        return user if user and user in holders(credentials.get("email") or user.email) else None

    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        """Confirming another account's address would lock that account out."""
        if email_address.email != email_address.user.email and is_anothers(email_address.email, email_address.user):
            messages.error(request, TAKEN)
            return False
        return super().confirm_email(request, email_address)

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        """allauth would put any other address in the place of the account's own, also an unconfirmed one."""
        return email_address.email != email_address.user.email
