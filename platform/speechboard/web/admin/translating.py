"""An organizer's texts in each language of the site, as more fields of the form that holds the originals."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.core.languages import Translatable, language_name, translation_key
from speechboard.web.admin.merging import MergingForm
from speechboard_scoring.messages import joined, languages, translated


class TranslatingForm(MergingForm):
    """Each translation is a field by itself, so that a stale tab saves only those that were edited in it."""

    originals: dict[str, tuple[str, str]]  # Each translation's field has its language and its original here.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for key, (language, name) in self.originals.items():
            field = self.fields[key]
            field.widget = copy.deepcopy(self.fields[name].widget)
            field.widget.attrs["lang"] = language
            # A page that was opened before the site had this language has no such field, and removes nothing.
            field.disabled = self.is_bound and self.add_prefix(key) not in self.data
            if name in self.instance.TRANSLATED:
                self.initial[key] = self.instance.translation(language, name)

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        for name in self.instance.TRANSLATED:
            for language, text in edited_translations(self, name).items():
                self.instance.set_translation(language, name, text)
        return cleaned


def with_translations(form: Any, model: type[Translatable]) -> type[TranslatingForm]:
    """A form lists in `TRANSLATED` any fields of its own that have translations. It shows and saves these itself."""
    shapes: dict[str, Any] = {name: model._meta.get_field(name).formfield() for name in model.TRANSLATED}  # type: ignore[union-attr]
    shapes |= {name: form.declared_fields[name] for name in getattr(form, "TRANSLATED", ())}
    originals = {translation_key(language, name): (language, name) for language in languages() for name in shapes}
    fields = {
        key: forms.CharField(
            label=translated_label(shapes[name].label, language),
            max_length=shapes[name].max_length,
            required=False,
        )
        for key, (language, name) in originals.items()
    }
    return type(form.__name__, (TranslatingForm, form), fields | {"originals": originals})


def translated_label(label: Any, language: str) -> Any:
    return format_lazy(gettext_lazy("{field} ({language})"), field=label, language=language_name(language))


def translation_fields(form: Any) -> dict[str, tuple[str, str]]:
    return getattr(form, "originals", {})


def translation_sections(form: Any) -> list[Any]:
    """The sections are folded, as most challenges are in one language."""
    keys: dict[str, list[str]] = {}
    for key, (language, _name) in translation_fields(form).items():
        keys.setdefault(language, []).append(key)
    about = _(
        "Readers of this language see these in place of the originals. Where one is empty, they see the original."
    )
    return [
        (
            _("Translation: {language}").format(language=language_name(language)),
            {"fields": fields, "classes": ["collapse"], "description": about},
        )
        for language, fields in keys.items()
    ]


def edited_translations(form: forms.ModelForm, original: str) -> dict[str, str]:
    """Returns the edited texts by language. An empty one was removed."""
    return {
        language: form.cleaned_data[key]
        for key, (language, name) in translation_fields(form).items()
        if name == original and key in form.changed_data and key in form.cleaned_data
    }


def edited_fields(form: forms.ModelForm) -> set[str]:
    """Returns the columns to save, with the one column of the translations in place of their fields."""
    return {"translations" if name in translation_fields(form) else name for name in form.changed_data}


def warn_of_stale_translations(request: HttpRequest, saved: Iterable[forms.ModelForm]) -> None:
    if labels := dict.fromkeys(label for form in saved for label in _left_behind(form)):
        warning = _("You edited an original and not its translation. Check that it still holds: {fields}.")
        messages.warning(request, warning.format(fields=translated(joined(labels))))


def _left_behind(form: forms.ModelForm) -> list[str]:
    """Returns the labels of the translations that stayed as they were while their original was edited."""
    return [
        str(form.fields[key].label)
        for key, (_language, name) in translation_fields(form).items()
        if name in form.changed_data and form.cleaned_data.get(name) and form.initial.get(key)
        if key not in form.changed_data
    ]


def title_column(model: Any) -> Callable[[Any], str]:
    """Returns a column of titles in the reader's language."""

    @admin.display(description=model._meta.get_field("title").verbose_name, ordering="title")
    def title(row: Any) -> str:
        return row.local.title

    return title
