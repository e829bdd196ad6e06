"""How allauth signs people in and sends them mail."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib import messages
from django.contrib.sites.shortcuts import get_current_site
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.translation import get_language, override

from speechboard.accounts.addresses import TAKEN, holders, is_taken
from speechboard.accounts.guessing import count_guess, remember_browser
from speechboard.accounts.models import User
from speechboard.accounts.throttle import take_back
from speechboard.core.errors import OverLimit
from speechboard.core.languages import is_offered
from speechboard.teams.models import Mail


class AccountAdapter(DefaultAccountAdapter):
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        user = context.get("user")
        with override(user.language if user and is_offered(user.language) else get_language()):
            if not settings.SENDS_MAIL:
                super().send_mail(template_prefix, email, context)  # The console backend writes it to the log.
                return
            about = {"request": self.request, "email": email, "current_site": get_current_site(self.request)}
            message = self.render_mail(template_prefix, email, about | context)
        Mail.objects.create(recipient=email, subject=message.subject[:300], body=message.body, is_awaited=True)

    def login(self, request: HttpRequest, user: User) -> None:
        """An account without a language takes the one that its owner picked as a visitor."""
        picked = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
        if not user.language and is_offered(picked):
            user.language = picked
        user.browser_language = get_language() or ""
        user.save(update_fields=["language", "browser_language"])
        super().login(request, user)

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        try:
            counted = count_guess(request, credentials.get("email", ""))
        except OverLimit as refusal:
            raise ValidationError(str(refusal)) from None
        user = super().authenticate(request, **credentials)
        if not (user and user in holders(credentials.get("email") or user.email)):
            return None
        take_back(counted)
        return user

    def post_login(self, request: HttpRequest, user: User, **details: Any) -> HttpResponse:
        response = super().post_login(request, user, **details)
        remember_browser(response, user)
        return response

    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        """Confirming another account's address would lock that account out."""
        if email_address.email != email_address.user.email and is_taken(email_address.email, email_address.user):
            messages.error(request, TAKEN)
            return False
        return super().confirm_email(request, email_address)

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        """allauth would put any other address in the place of the account's own, also an unconfirmed one."""
        return email_address.email != email_address.user.email
