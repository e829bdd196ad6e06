"""The exchange with the site's OpenID Connect provider. allauth runs it, and these classes add what it leaves out."""

import secrets
from functools import cached_property
from typing import Any

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin, SocialToken
from allauth.socialaccount.providers.base import ProviderException
from allauth.socialaccount.providers.oauth2.client import OAuth2Client, OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from pydantic import BaseModel, ValidationError

from speechboard.config.environment import ProtectedAddress


class ProviderFault(ProviderException):
    """Its text is for the operator. It quotes no answer to a request that held the secret."""


class ClientRefused(ProviderFault):
    def __init__(self) -> None:
        super().__init__(
            "The provider refuses this client. Check SPEECHBOARD_OIDC_CLIENT_ID and SPEECHBOARD_OIDC_CLIENT_SECRET, "
            "and the client's redirect URI and method of authentication."
        )


class _Discovery(BaseModel):
    """allauth does not check the signature of an ID token that it has fetched itself, so all depends on TLS."""

    issuer: str
    authorization_endpoint: ProtectedAddress
    token_endpoint: ProtectedAddress
    userinfo_endpoint: ProtectedAddress
    jwks_uri: str
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]  # This is the standard's default.


class _Client(OAuth2Client):
    def get_access_token(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        try:
            return super().get_access_token(*args, **kwargs)
        except OAuth2Error as error:
            if "invalid_client" in str(error) or "unauthorized_client" in str(error):
                raise ClientRefused from None
            raise


class Exchange(OpenIDConnectOAuth2Adapter):
    client_class = _Client

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        issuer = settings.OIDC.issuer
        with get_adapter().get_requests_session() as session:
            response = session.get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        if not response.ok:
            raise ProviderFault(
                f"The provider answers {response.status_code} at {response.url}. "
                "Check SPEECHBOARD_OIDC_ISSUER, and that the provider runs."
            )
        try:
            found = _Discovery.model_validate_json(response.content)
        except ValidationError:
            raise ProviderFault(
                f"{response.url} does not list a provider's endpoints with https://. Check SPEECHBOARD_OIDC_ISSUER."
            ) from None
        if found.issuer != issuer:
            raise ProviderFault(
                f"The provider calls itself {found.issuer!r}. SPEECHBOARD_OIDC_ISSUER must be the same."
            )
        return found.model_dump()

    def get_callback_url(self, request: HttpRequest | None, app: SocialApp) -> str:
        return request.build_absolute_uri(reverse("oidc_callback")) if request else callback_url()

    def complete_login(self, request: HttpRequest, app: SocialApp, token: SocialToken, **kwargs: Any) -> SocialLogin:
        login = super().complete_login(request, app, token, **kwargs)
        del login.state["id_token"]  # allauth would keep it in the session.
        return login


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Exchange
    pkce_enabled_default = True

    def __init__(self, request: HttpRequest | None) -> None:
        oidc = settings.OIDC
        # allauth stores `provider_id` with each `sub`, so the same `sub` from another issuer finds no account.
        app = SocialApp(provider=self.id, provider_id=oidc.issuer, name=oidc.label, client_id=oidc.client_id)
        app.secret = oidc.client_secret.get_secret_value()
        super().__init__(request, app)

    def redirect(self, request: HttpRequest, process: str, next_url: str | None = None) -> HttpResponseRedirect:
        """allauth sends no nonce, and some providers insist on one."""
        nonce = secrets.token_urlsafe()
        return super().redirect(request, process, next_url, auth_params={"nonce": nonce}, nonce_sent=nonce)

    def sociallogin_from_response(self, request: HttpRequest, response: dict[str, Any]) -> SocialLogin:
        login = super().sociallogin_from_response(request, response)
        login.state["nonce_returned"] = response["id_token"].get("nonce")
        return login

    def extract_uid(self, data: dict[str, Any]) -> str:
        subject = data.get("id_token", {}).get("sub")
        if not subject or subject != data["userinfo"].get("sub"):
            raise ProviderFault(
                "The provider sent no ID token, or one that is about another person than its user info."
            )
        return str(subject)

    def extract_extra_data(self, data: dict[str, Any]) -> dict[str, Any]:
        """Keeps only the address, by which people can tell which of their identities they have connected."""
        return {"email": data["userinfo"].get("email") or ""}


def check_nonce(login: SocialLogin) -> None:
    if login.state["nonce_returned"] != login.state["nonce_sent"]:
        raise ProviderFault("The provider's ID token does not have the nonce of this sign-in.")


def callback_url() -> str:
    """Returns the redirect URI that the operator registers with the provider."""
    return settings.SITE_URL + reverse("oidc_callback")


def try_provider(*, with_client: bool) -> None:
    """Reads its configuration, then offers a bad code. A provider that knows the client refuses only the code."""
    provider = Provider(None)
    client = provider.get_oauth2_adapter(None).get_client(None, provider.app)
    if not with_client:
        return
    try:
        client.get_access_token("speechboard-doctor", pkce_code_verifier=provider.get_pkce_params()["code_verifier"])
    except OAuth2Error as error:
        if '"error"' not in str(error):  # Providers have different words for a bad code, but all use this key.
            raise ProviderFault("The provider's token endpoint gives no usual answer. Look at its log.") from None
