"""allauth's forms, with our rule of whose an address is."""

from allauth.account import forms
from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_noop

from speechboard.accounts.addresses import TAKEN, holders, is_taken
from speechboard.accounts.models import User

# These label allauth's fields. Our catalogue comes first, and gives them the word that the rest of the site uses.
gettext_noop("Email")
gettext_noop("Email address")


class SignupForm(forms.SignupForm):
    def validate_unique_email(self, value: str) -> str:
        if holders(value).exists():
            raise get_adapter().validation_error("email_taken")
        return value

    def save(self, request: HttpRequest) -> User:
        """Uses no transaction, as SQLite would keep all other writers waiting while the password is hashed."""
        # If another account had an unconfirmed claim to the address, allauth would leave the new one without any.
        EmailAddress.objects.filter(email=self.cleaned_data["email"], verified=False).delete()
        return super().save(request)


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
