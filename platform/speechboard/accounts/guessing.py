"""Keeping the guessing of passwords slow, without letting anyone's mistakes lock out anyone else."""

import hashlib
import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from speechboard.accounts.addresses import holders
from speechboard.accounts.models import User
from speechboard.accounts.throttle import network_of, take_back, throttle
from speechboard.core.errors import OverLimit

MINUTES = 10
# These limit the wrong passwords in that time.
FROM_ONE_PLACE = 5  # This counts for one account, from one network or from one browser that it has used.
FROM_ANYWHERE = 30  # This counts for one account, from all browsers that it has not used.
FROM_A_NETWORK = 500  # This counts for all accounts together, and a class of 100 has one address.

COOKIE = "known_browser"
COOKIE_SECONDS = 365 * 24 * 3600


def count_guess(request: HttpRequest, email: str) -> list[str]:
    """Counts before the check, so that many guesses at once cannot pass a limit. Returns the keys for `take_back`."""
    user, network = holders(email).first(), network_of(request)
    account = str(user.pk) if user else hashlib.sha256(email.lower().encode()).hexdigest()
    browser = request.get_signed_cookie(COOKIE, "", max_age=COOKIE_SECONDS) or ""
    if browser.startswith(f"{account}/"):
        limits = {f"guess/browser/{browser}": FROM_ONE_PLACE}
    else:
        limits = {
            f"guess/network/{network}": FROM_A_NETWORK,
            f"guess/{account}/{network}": FROM_ONE_PLACE,
            f"guess/{account}": FROM_ANYWHERE,
        }
    counted: list[str] = []
    try:
        for key, limit in limits.items():
            throttle(key, limit, MINUTES, _("Too many wrong passwords. You can still reset yours."))
            counted.append(key)
    except OverLimit:
        take_back(counted)  # Otherwise one person's refused tries would use up everyone's.
        raise
    return counted


def remember_browser(response: HttpResponse, user: User) -> None:
    """A known browser's tries are counted apart, so that others' guesses never keep it out."""
    response.set_signed_cookie(
        COOKIE,
        f"{user.pk}/{secrets.token_hex(8)}",
        max_age=COOKIE_SECONDS,
        path="/accounts/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
