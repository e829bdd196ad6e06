"""Which language a request is answered in, and how a person picks one."""

from contextlib import suppress
from functools import lru_cache

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.urls import reverse
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from speechboard.accounts.models import User
from speechboard.core.languages import is_offered
from speechboard.web.middleware import Handler

# Programs get what they ask for, whatever was picked for pages. Probes must not need the database.
_BY_HEADER_ALONE = ("/api/", "/livez", "/healthz")


def in_readers_language(get_response: Handler) -> Handler:
    """Takes the language from the account, or else from the cookie, or else from Accept-Language."""

    def middleware(request: HttpRequest) -> HttpResponse:
        language = _accepted(request.META.get("HTTP_ACCEPT_LANGUAGE", "")[:500])
        if not request.path.startswith(_BY_HEADER_ALONE):
            language = _picked(request) or language
        request.LANGUAGE_CODE = language
        translation.activate(language)
        try:
            response = get_response(request)
        finally:
            translation.deactivate()
        response.headers.setdefault("Content-Language", language)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return middleware


@csrf_exempt  # Visitors share one page, which can hold no token, and may have signed in since they opened it.
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise PermissionDenied
    language, target = request.POST.get("language", ""), request.POST.get("next", "")
    if not is_offered(language):
        return HttpResponseBadRequest()
    if isinstance(request.user, User):
        User.objects.filter(pk=request.user.pk).update(language=language)
    is_own = url_has_allowed_host_and_scheme(target, request.get_host())
    response = HttpResponseRedirect(target if is_own else reverse("home"))
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        language,
        max_age=settings.LANGUAGE_COOKIE_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _picked(request: HttpRequest) -> str:
    user = request.user if settings.SESSION_COOKIE_NAME in request.COOKIES else None
    choices = [request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")]
    with suppress(OperationalError):  # The view meets the outage too, and answers for it.
        choices.insert(0, user.language if isinstance(user, User) else "")
    return next(filter(is_offered, choices), "")


@lru_cache(maxsize=1000)
def _accepted(header: str) -> str:
    """Django would look at the cookie first, so it is given a request with the header alone."""
    request = HttpRequest()
    request.META["HTTP_ACCEPT_LANGUAGE"] = header
    return translation.get_language_from_request(request)
