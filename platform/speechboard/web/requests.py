"""What the views of pages and of the admin share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.core.errors import Refused
from speechboard_scoring.messages import translated


class SignedInRequest(HttpRequest):
    """The type of a request behind `login_required`."""

    user: User


@contextmanager
def showing_refusal(place: HttpRequest | forms.BaseForm) -> Iterator[None]:
    """A use case's refusal ends the block. It becomes the form's error, or a message on the request's next page."""
    try:
        yield
    except Refused as refusal:
        if isinstance(place, HttpRequest):
            messages.error(place, translated(refusal))
        else:
            place.add_error(None, translated(refusal))


@contextmanager
def refusal_as_field_error() -> Iterator[None]:
    """Lets a form's `clean_FIELD` call a use case's own check."""
    try:
        yield
    except Refused as refusal:
        raise forms.ValidationError(translated(refusal)) from None


def origin_of(request: HttpRequest) -> str:
    """Returns the site's address, for text that is used elsewhere."""
    return settings.SITE_URL or f"{request.scheme}://{request.get_host()}"


def admin_page(request: HttpRequest, name: str, context: Mapping[str, object]) -> HttpResponse:
    return render(request, f"admin/{name}.html", {**admin.site.each_context(request), **context})


def say_nothing_was_saved(request: HttpRequest) -> None:
    """Someone whose sign-in had ended is sent on to the form's address after signing in, without what they typed."""
    messages.warning(request, _("Nothing was saved. If your sign-in had ended, make your change again."))
