"""How allauth treats someone who comes back from the OpenID Connect provider."""

from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from django.http import HttpRequest
from django.utils.translation import gettext as _
from requests import Session

from speechboard.accounts.connections import admit, connect
from speechboard.accounts.models import User
from speechboard.accounts.oidc import Provider, ProviderFault, check_nonce
from speechboard.core.capacity import outside_page_slot
from speechboard.core.errors import Refused


class OidcAdapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: HttpRequest | None, provider: str, client_id: str | None = None) -> Provider:
        """There is one, and the environment describes it."""
        return Provider(request)

    def get_requests_session(self) -> Session:
        """A slow provider must not hold up other pages."""
        session = super().get_requests_session()
        session.request = outside_page_slot()(session.request)
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        check_nonce(sociallogin)
        sociallogin.token = None  # allauth would keep it in the session during the sign-up.
        if sociallogin.state["process"] == AuthProcess.LOGIN:
            admit(sociallogin)
        elif isinstance(request.user, User):
            connect(request.user, sociallogin)

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        user = super().populate_user(request, sociallogin, data)
        user.name = data["name"] or " ".join(filter(None, [data["first_name"], data["last_name"]]))
        return user

    def get_signup_form_initial_data(self, sociallogin: SocialLogin) -> dict[str, str]:
        return {"name": sociallogin.user.name, "email": sociallogin.user.email}

    def on_authentication_error(
        self, request: HttpRequest, provider: Provider, error: str, exception: Exception | None, **details: Any
    ) -> None:
        """Raises, so that the view explains these failures as it does all others."""
        if exception:
            raise exception
        if error == AuthError.CANCELLED:
            raise Refused(_("The sign-in at {provider} was cancelled or denied.").format(provider=provider.name))
        if "state" not in details["extra_context"]:
            raise Refused(_("This sign-in took too long, or began in another browser. Start it again."))
        raise ProviderFault(f"The provider sent someone back with the error {request.GET.get('error', '')[:60]!r}.")
