"""Signing in through the OpenID Connect provider, and connecting it to an account."""

import logging
from collections.abc import Callable
from functools import wraps

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount import views as allauth_views
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from requests import RequestException

from speechboard.accounts.connections import connection_of, disconnect
from speechboard.accounts.oidc import Provider, ProviderFault
from speechboard.accounts.throttle import throttle_form
from speechboard.operations.diagnosis import cause
from speechboard.web.requests import SignedInRequest, showing_refusal

# allauth forgets where someone was going if their sign-in fails, and that may be an invitation.
NEXT = "oidc_next"

logger = logging.getLogger(__name__)


def provider_name(request: HttpRequest) -> dict[str, str]:
    """A context processor. The name is empty on a site without a provider."""
    return {"oidc_name": settings.OIDC.label if settings.OIDC else ""}


def _with_provider(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Answers 404 on a site without a provider. A failure is explained on the page from which one can try again."""

    @wraps(view)
    @never_cache
    def wrapper(request: HttpRequest) -> HttpResponse:
        if not settings.OIDC:
            raise Http404
        try:
            with showing_refusal(request):
                return view(request)
        except (ProviderFault, OAuth2Error, RequestException) as error:
            # A library's own text may quote the provider's answer, and that may quote the secret.
            reason = error if isinstance(error, ProviderFault) else f"{cause(error)}. Run `speechboard doctor`."
            logger.error("A sign-in through OpenID Connect failed: %s", reason)
            problem = _("Signing in with {provider} does not work just now. Try again later, or tell the organizers.")
            messages.error(request, problem.format(provider=settings.OIDC.label))
        if request.user.is_authenticated:
            return redirect("socialaccount_connections")
        target = request.session.get(NEXT)
        return redirect(reverse("account_login", query={"next": target} if target else None))

    return wrapper


@_with_provider
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    request.session[NEXT] = get_next_redirect_url(request)
    return _leave_for_provider(request, AuthProcess.LOGIN, request.session[NEXT])


@_with_provider
def callback(request: HttpRequest) -> HttpResponse:
    return OAuth2CallbackView.adapter_view(Provider(request).get_oauth2_adapter(request))(request)


@_with_provider
@login_required
def connection(request: SignedInRequest) -> HttpResponse:
    if "connect" in request.POST:
        return _leave_for_provider(request, AuthProcess.CONNECT)
    if "disconnect" in request.POST:
        disconnect(request.user)
        messages.success(request, _("{provider} is disconnected.").format(provider=settings.OIDC.label))
        return redirect("socialaccount_connections")
    return render(request, "socialaccount/connection.html", {"connection": connection_of(request.user)})


def _leave_for_provider(request: HttpRequest, process: str, target: str | None = None) -> HttpResponse:
    """Answers with a page that moves on by itself, as `form-action 'self'` makes Chromium block a form's redirect.

    Naming the provider in the policy would not do, since a provider may redirect to yet another host.
    """
    throttle_form(request, "oidc")
    url = Provider(request).redirect(request, process, target).url
    response = render(request, "socialaccount/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


urlpatterns = [
    path("accounts/oidc/login/", start, name="oidc_login"),
    path("accounts/oidc/callback/", callback, name="oidc_callback"),
    # allauth redirects to these two names.
    path("accounts/oidc/signup/", _with_provider(allauth_views.signup), name="socialaccount_signup"),
    path("accounts/oidc/", connection, name="socialaccount_connections"),
]
