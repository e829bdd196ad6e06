"""A new row whose slug is left empty gets one from its title.

Django's own script would fill in the same slug for titles that differ only in Chinese, so only a challenge has that.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext as _

from speechboard.web.admin.merging import MergingFormSet

SLUG_LENGTH = 40  # This leaves room for a number.


class SlugFillingForm(forms.ModelForm):
    siblings: Sequence[forms.BaseForm] = ()  # These are the rows that are saved together with this one.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "slug" in self.fields and self.instance.pk is None:
            self.fields["slug"].required = False
            self.fields["slug"].widget.attrs["placeholder"] = _("Empty: from the title")

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("slug") == "":
            base, taken = self._wanted_slug(), self._taken_slugs()
            numbered = (f"{base}-{number}" if number > 1 else base for number in count(1))
            self.cleaned_data["slug"] = next(slug for slug in numbered if slug not in taken)
        return super().clean()

    def _wanted_slug(self) -> str:
        """A title in Chinese gives no letters, so the kind of row stands in, with its place if it is in a list."""
        slug = slugify(self.cleaned_data.get("title", ""))[:SLUG_LENGTH].strip("-")
        kind, place = (
            self.cleaned_data.get("kind") or self.instance._meta.model_name,
            (self.prefix or "").split("-")[-1],
        )
        return slug or (f"{kind}-{int(place) + 1}" if place.isdecimal() else kind)

    def _taken_slugs(self) -> set[str]:
        """A slug is unique among the rows of one parent. A parent that is not saved yet has none."""
        model = type(self.instance)
        names = {name for together in model._meta.unique_together for name in together} - {"slug"}
        parents = {name: getattr(self.cleaned_data.get(name), "pk", None) for name in names}
        unsaved = {getattr(form, "cleaned_data", {}).get("slug") or form["slug"].data for form in self.siblings}
        return unsaved | set(model._default_manager.filter(**parents).values_list("slug", flat=True))


class SlugFillingFormSet(MergingFormSet):
    def full_clean(self) -> None:
        for form in self.forms:
            form.siblings = self.forms  # type: ignore[attr-defined]
        super().full_clean()
