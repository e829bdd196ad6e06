"""The form of a challenge, and the part of it that the set-up page shares."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User
from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import Exposure
from speechboard.challenges.models import Challenge, Phase, Terms
from speechboard.challenges.publishing import publishing_changes
from speechboard.challenges.terms import set_terms
from speechboard.core.languages import check_translatable, translation_key
from speechboard.teams.reviewers import check_reviewers
from speechboard.web.admin.merging import MergingForm
from speechboard.web.admin.times import read_dates_in
from speechboard.web.admin.translating import edited_translations
from speechboard.web.requests import refusal_as_field_error
from speechboard_scoring.messages import languages, sentences, translated


class ChallengeTextsForm(MergingForm):
    terms_text = forms.CharField(
        label=gettext_lazy("Terms"),
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text=gettext_lazy(
            "Markdown. A change makes a new version, which everyone must accept before their next upload."
        ),
    )

    TRANSLATED = ("terms_text",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["summary"].widget.attrs["rows"] = 2
        terms = (self.instance.current_terms if self.instance.pk else None) or Terms()
        self.initial["terms_text"] = terms.text
        for language in languages():
            key = translation_key(language, "terms_text")
            self.initial[key] = terms.translation(language, "text")
            self.fields[key].help_text = _(
                "Adding this translation makes no new version of the terms. Changing or removing it does."
            )

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        for language, text in edited_translations(self, "terms_text").items():
            try:
                if text and "terms_text" in self.cleaned_data:
                    check_translatable(self.cleaned_data["terms_text"])
            except forms.ValidationError as error:
                self.add_error(translation_key(language, "terms_text"), error)
        return cleaned

    def still_holds(self, text: str) -> bool:
        """The save that publishes may also replace the terms and the pages, which are all on this page."""
        return any(text in str(value) for name, value in self.data.items() if not name.startswith("initial-"))

    def save_terms(self) -> None:
        set_terms(self.instance, self.cleaned_data["terms_text"], edited_translations(self, "terms_text"))


class AccountsField(forms.CharField):
    """Addresses are typed, since a list to pick from would show every account of the site."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **kwargs)

    def clean(self, value: Any) -> list[User]:
        emails = set(super().clean(value).lower().replace(",", " ").split())
        users = list(User.objects.filter(email__in=emails))
        if unknown := emails - {user.email for user in users}:
            problem = _("No account has the address {address}. Ask them to sign up first.")
            raise forms.ValidationError(problem.format(address=min(unknown)))
        return users


class ChallengeForm(ChallengeTextsForm):
    organizer_emails = AccountsField(
        label=gettext_lazy("Organizers"),
        help_text=gettext_lazy(
            "The e-mail addresses of their accounts, one on a line. An organizer cannot take themselves off."
        ),
    )
    reviewer_emails = AccountsField(
        label=gettext_lazy("Reviewers"),
        help_text=gettext_lazy(
            "Likewise. They read and decide the system descriptions, and see no reference and no hidden score."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["citation"].widget.attrs["rows"] = 3
        for name in ("registration_opens_at", "registration_closes_at", "erase_at"):
            own_help = Challenge._meta.get_field(name).help_text  # type: ignore[union-attr]
            self.fields[name].help_text = translated(sentences(_("In the time zone above."), own_help))
        if self.instance.pk:
            self.initial["organizer_emails"] = "\n".join(user.email for user in self.instance.organizers.all())
            self.initial["reviewer_emails"] = "\n".join(user.email for user in self.instance.reviewers.all())

    def full_clean(self) -> None:
        read_dates_in(self["time_zone"].value(), self)
        super().full_clean()

    def clean_reviewer_emails(self) -> list[User]:
        users = self.cleaned_data["reviewer_emails"]
        with refusal_as_field_error():
            check_reviewers(self.instance, users)
        return users

    def changes(self, stored: Challenge | None) -> Iterable[Change]:
        yield from super().changes(stored)
        if not self.instance.is_draft and (stored is None or stored.is_draft):
            phases = Phase.objects.of([stored] if stored else [])
            yield from publishing_changes(self.instance, list(map(Exposure.of, phases)), self.still_holds)
