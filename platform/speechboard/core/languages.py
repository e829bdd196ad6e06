"""The languages that the site speaks, and what an organizer wrote in each."""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any, ClassVar, Self

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _

from speechboard_scoring.messages import Message, Wording, from_wording, languages, translated


def is_offered(language: str) -> bool:
    return language in languages()


def language_name(language: str) -> str:
    """Returns the language's name for itself."""
    return dict(settings.LANGUAGES).get(language, language)


class TranslatedMessage(Message):
    """A row's `__str__` gives this. Its text is in the reader's language, and it can still be stored for others."""

    def __new__(cls, message: Message) -> Self:
        text = str.__new__(cls, translated(message))
        text.wording = message.wording
        return text


def as_written(row: object) -> str:
    """Names a row by the organizer's original titles, for text that must not depend on its writer's language."""
    with override(None):
        return str(row)


def restored(text: str, wording: Wording) -> str:
    """Returns the `Message` that was stored as these two. Earlier releases wrote the text alone."""
    message = from_wording(wording)
    return message if message == text else text


def translation_key(language: str, name: str) -> str:
    """Names one translated field in errors, in the admin's forms and in the audit log, as a bundle does."""
    return f"translations.{language}.{name}"


class Translatable(models.Model):
    """Its own fields are in the organizer's language, whichever that is, and stand in for any that is not given."""

    translations = models.JSONField(default=dict, blank=True, editable=False)  # The keys are languages, then fields.

    TRANSLATED: ClassVar[tuple[str, ...]]

    class Meta:
        abstract = True

    @property
    def local(self) -> Any:
        """Returns the fields of `TRANSLATED` in the reader's language, as in `page.local.title`."""
        given = self.translations.get(get_language(), {})
        return SimpleNamespace(**{name: given.get(name) or getattr(self, name) for name in self.TRANSLATED})

    def translation(self, language: str, name: str) -> str:
        return self.translations.get(language, {}).get(name, "")

    def translations_of(self, name: str) -> dict[str, str]:
        """Returns the field's translations by language."""
        return {language: text for language in languages() if (text := self.translation(language, name))}

    def in_every_language(self, name: str) -> list[str]:
        """Returns the original and its translations, which are as public or as private as their row."""
        return [getattr(self, name), *self.translations_of(name).values()]

    def set_translation(self, language: str, name: str, text: str) -> None:
        """An empty text removes it. The row is not saved."""
        given = self.translations.get(language, {}) | {name: text}
        kept = {field: words for field, words in given.items() if words.strip()}
        self.translations = {code: texts for code, texts in (self.translations | {language: kept}).items() if texts}

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """A translation has the limits of its field."""
        errors: dict[str, Any] = {}
        for name in set(self.TRANSLATED) - set(exclude or ()):
            field: Any = self._meta.get_field(name)
            for language, text in self.translations_of(name).items():
                try:
                    check_translatable(getattr(self, name))
                    field.run_validators(text)
                except ValidationError as error:
                    errors[translation_key(language, name)] = error.error_list
        try:
            super().clean_fields(exclude)
        except ValidationError as error:
            error.update_error_dict(errors)
        if errors:
            raise ValidationError(errors)


def check_translatable(original: str) -> None:
    """Without this check, a text that was deleted would live on in one language."""
    if not original.strip():
        raise ValidationError(_("The original is empty. Write it first, or remove this translation."))
