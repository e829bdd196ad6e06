"""Whose an e-mail address is. Anyone can type one, so an extra address counts only once it is confirmed."""

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User

TAKEN = gettext_lazy("Another account has this address.")


def holders(email: str) -> QuerySet[User]:
    """Returns the accounts that have it as their primary address, or have confirmed it."""
    confirmed = EmailAddress.objects.filter(email=email.lower(), verified=True)
    return User.objects.filter(Q(email=email.lower()) | Q(pk__in=confirmed.values("user")))


def is_taken(email: str, user: User) -> bool:
    """Returns whether an account other than `user` has the address."""
    return holders(email).exclude(pk=user.pk).exists()


def confirm_address(user: User, email: str) -> None:
    """Takes a provider's word for an address that the account has named, unless another account holds it."""
    if is_taken(email, user):
        return
    if email == user.email:  # An account from `createsuperuser` has no row for its own address.
        EmailAddress.objects.get_or_create(user=user, email=email)[0].set_as_primary(conditional=True)
    EmailAddress.objects.filter(user=user, email=email).update(verified=True)


def why_not_primary(address: EmailAddress) -> str:
    """Returns the reason, if any. A site without mail can confirm nothing, and trusts an address as at sign-up."""
    if is_taken(address.email, address.user):
        return str(TAKEN)
    if settings.SENDS_MAIL and not address.verified and address.email != address.user.email:
        return _("Confirm this address first, with the link that was mailed to it.")
    if not address.verified and EmailAddress.objects.filter(user=address.user, verified=True).exists():
        return _("Your account has a confirmed address, so only a confirmed one can become its primary address.")
    return ""
