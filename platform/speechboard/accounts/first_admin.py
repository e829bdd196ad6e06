"""A new site prints a link that makes its first visitor the administrator."""

from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from speechboard.accounts.models import User


def claim_key() -> str | None:
    """Returns None once the site has an administrator."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first administrator", "", algorithm="sha256").hexdigest()[:32]


def is_claim_key(key: str) -> bool:
    expected = claim_key()
    return expected is not None and constant_time_compare(key, expected)


@transaction.atomic
def claim_site(user: User, key: str) -> None:
    if is_claim_key(key):
        User.objects.filter(pk=user.pk).update(is_superuser=True, is_staff=True)
