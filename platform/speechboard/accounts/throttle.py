"""Rate limits. They count in the database, in one statement, so that tries made at the same time all count."""

import ipaddress
from datetime import timedelta
from math import ceil

from allauth.account.adapter import get_adapter
from django.db.models import Case, F, Q, Value, When
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.accounts.models import Tally
from speechboard.core.errors import OverLimit

FORMS_AN_HOUR = 400  # This counts for one address, behind which 100 people each need a few tries.


def throttle(key: str, limit: int, minutes: int, refusal: str) -> None:
    """Counts one more try, or refuses it. The period begins with its first try."""
    now = timezone.now()
    is_over, end = Q(ends_at__lte=now), now + timedelta(minutes=minutes)
    tally = Tally.objects.get_or_create(key=key, defaults={"ends_at": end})[0]
    below_limit = Tally.objects.filter(is_over | Q(count__lt=limit), key=key)
    count = Case(When(is_over, then=1), default=F("count") + 1)
    if not below_limit.update(count=count, ends_at=Case(When(is_over, then=Value(end)), default="ends_at")):
        left = max(1, ceil((tally.ends_at - now).total_seconds() / 60))
        raise OverLimit(_("{refusal} Try again in {minutes} min.").format(refusal=refusal, minutes=left))


def throttle_form(request: HttpRequest, form: str) -> None:
    """Limits a form with which any visitor can make the site contact someone else."""
    throttle(f"{form}/{network_of(request)}", FORMS_AN_HOUR, 60, _("Too many tries from your network."))


def take_back(keys: list[str]) -> None:
    for key in keys:
        Tally.objects.filter(key=key, count__gt=0).update(count=F("count") - 1)


def network_of(request: HttpRequest) -> str:
    """Returns the sender's address. With IPv6, one machine has a whole /64 to choose from."""
    address = ipaddress.ip_address(get_adapter().get_client_ip(request))
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return str(address)


def drop_old_tallies() -> None:
    Tally.objects.filter(ends_at__lt=timezone.now() - timedelta(hours=1)).delete()
