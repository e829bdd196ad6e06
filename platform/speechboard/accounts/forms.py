from django import forms
from django.http import HttpRequest
from django.utils.translation import pgettext_lazy

from speechboard.accounts.models import User


class NameForm(forms.Form):
    name = forms.CharField(
        label=pgettext_lazy("of a person", "Name"), max_length=100, widget=forms.TextInput({"autocomplete": "name"})
    )

    def set_name(self, user: User) -> None:
        user.name = self.cleaned_data["name"]
        user.save(update_fields=["name"])


class SignupForm(NameForm):
    """The field that we add to allauth's sign-up."""

    field_order = ["name", "email", "password1"]

    def signup(self, request: HttpRequest, user: User) -> None:
        self.set_name(user)
