"""allauth's forms, with our rule of whose an address is."""

from typing import Any

from allauth.account import forms
from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from allauth.core import context
from allauth.socialaccount import forms as social_forms
from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.forms import ChoiceField, RadioSelect
from django.http import HttpRequest
from django.utils.translation import gettext as _

from speechboard.accounts.addresses import TAKEN, holders, is_taken
from speechboard.accounts.connections import forget_connections
from speechboard.accounts.models import User
from speechboard_scoring.messages import joined, translated


class _NewAccount(forms.BaseSignupForm):
    def validate_unique_email(self, value: str) -> str:
        if holders(value).exists():
            raise get_adapter().validation_error("email_taken")
        return value

    def save(self, request: HttpRequest) -> User:
        """Uses no transaction, as SQLite would keep all other writers waiting while the password is hashed."""
        # If another account had an unconfirmed claim to the address, allauth would leave the new one without any.
        EmailAddress.objects.filter(email=self.cleaned_data["email"], verified=False).delete()
        return super().save(request)


class SignupForm(_NewAccount, forms.SignupForm):
    pass


class OidcSignupForm(_NewAccount, social_forms.SignupForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.initial["email"]:
            self.fields["email"].disabled = True
            self.fields["email"].help_text = _("It comes from {provider}, and cannot be changed here.").format(
                provider=self.sociallogin.provider.name
            )

    def clean(self) -> dict[str, Any]:
        """The page may have stayed open while this identity got an account in another browser."""
        identity = self.sociallogin.account
        if SocialAccount.objects.filter(provider=identity.provider, uid=identity.uid).exists():
            raise ValidationError(_("You have an account already. Sign in again."))
        return super().clean()

    @transaction.atomic
    def save(self, request: HttpRequest) -> User:
        """Uses a transaction, as an account that lacked its connection could never be opened."""
        return super().save(request)


class ResetPasswordKeyForm(forms.ResetPasswordKeyForm):
    """Whoever signed up with another's address must not keep a way in once its owner has taken the account."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # allauth builds this form without a user for a link that is no longer valid.
        if self.user and (others := list(self._other_addresses().values_list("email", flat=True))):
            label = _("Other addresses of this account can be used to reset its password: {addresses}")
            self.fields["other_addresses"] = ChoiceField(
                label=label.format(addresses=translated(joined(others))),
                choices=[("keep", _("They are mine: keep them")), ("remove", _("Remove them"))],
                widget=RadioSelect,
            )

    def save(self) -> None:
        self.user.set_password(self.cleaned_data["password1"])  # Hashing is too slow for a transaction.
        with transaction.atomic():
            self.user.save(update_fields=["password"])
            forget_connections(self.user)
            revoked = self.user.tokens.all().delete()[0]
            if self.cleaned_data.get("other_addresses") != "keep":
                self._other_addresses().delete()
        if revoked:
            messages.warning(context.request, _("The account's API tokens are revoked. Make new ones under Account."))

    def _other_addresses(self) -> QuerySet[EmailAddress]:
        return EmailAddress.objects.filter(user=self.user).exclude(email=self.user.email)


class ResetPasswordForm(forms.ResetPasswordForm):
    users: list[User]

    def clean_email(self) -> str:
        email = super().clean_email()
        self.users = [user for user in self.users if user in holders(email)]
        return email


class AddEmailForm(forms.AddEmailForm):
    def clean_email(self) -> str:
        email = super().clean_email()
        if is_taken(email, self.user):
            raise ValidationError(TAKEN)
        return email
