"""Which account an identity at the OpenID Connect provider opens."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.addresses import confirm_address, holders
from speechboard.accounts.models import User
from speechboard.core.errors import Refused


def connection_of(user: User) -> SocialAccount | None:
    return SocialAccount.objects.filter(user=user, provider=settings.OIDC.issuer).first()


def admit(login: SocialLogin) -> None:
    """Sets `login.user` to the account that the identity opens. Someone new is left to sign up."""
    user = login.user if login.is_existing else _account_by_address(login)
    if user is None:
        return
    if not user.is_active:
        raise Refused(_("This account may not sign in. Ask the site's administrator."))
    connect(user, login)


@transaction.atomic
def connect(user: User, login: SocialLogin) -> None:
    """An identity opens one account, and an account has one identity."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if login.is_existing and login.user != user:
        problem = _("This identity at {provider} is connected to another account here. Disconnect it there first.")
        raise Refused(problem.format(provider=settings.OIDC.label))
    if not login.is_existing:
        if connection_of(user):
            problem = _("Your account is connected to another identity at {provider}. Disconnect that one first.")
            raise Refused(problem.format(provider=settings.OIDC.label))
        login.user = login.account.user = user
        login.account.save()
    for address in login.email_addresses:
        if address.verified:
            confirm_address(user, address.email)


def disconnect(user: User) -> None:
    if not user.has_usable_password():
        raise Refused(_("Set a password first, or you could not sign in again."))
    forget_connections(user)


def forget_connections(user: User) -> None:
    """Also removes those of earlier issuers."""
    SocialAccount.objects.filter(user=user).delete()


def _account_by_address(login: SocialLogin) -> User | None:
    """Anyone can type an address, here or at the provider, so both must have confirmed it."""
    for address in login.email_addresses:
        confirmed = EmailAddress.objects.filter(email=address.email, verified=True).first()
        # A university may give a former member's address to someone else, who then has another identity.
        if confirmed and address.verified and not connection_of(confirmed.user):
            return confirmed.user
    if holders(login.user.email).exists():
        problem = _(
            "An account here has the address {email}, but nothing proves yet that it is yours. If it is, sign in with "
            "its password, or reset that. Then connect {provider} under Account, Sign-in."
        )
        raise Refused(problem.format(email=login.user.email, provider=settings.OIDC.label))
    return None
