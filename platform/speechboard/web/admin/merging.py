"""A form may stay open while its row changes, and saving it must not undo that change."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.challenges.orphans import delete_rows
from speechboard.web.admin.consent import AskingForm
from speechboard.web.conflicts import report_conflict


class MergingForm(AskingForm):
    """Each field also sends the value that it first showed. That tells what was edited here, and what elsewhere."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        for name, field in self.fields.items() if self.instance.pk else ():
            if field.disabled or isinstance(field, forms.FileField):
                continue
            first_shown = self.add_initial_prefix(name)
            was_sent = not field.hidden_widget().value_omitted_from_data(data, self.files, first_shown)
            field.show_hidden_initial = was_sent or not self.is_bound
            if was_sent:
                # A date and time comes under two other names. Without this one, Django would not show them again.
                data.setdefault(first_shown, "")

    def full_clean(self) -> None:
        if not (self.is_bound and self.instance.pk):
            super().full_clean()
            return
        untouched = [
            each.field for each in self if each.field.show_hidden_initial and each.name not in self.changed_data
        ]
        # Django gives a disabled field the row's present value, whatever was sent.
        for field in untouched:
            field.disabled = True
        super().full_clean()
        for field in untouched:
            field.disabled = False

    def clean(self) -> dict[str, Any] | None:
        for name in list(self.cleaned_data) if self.instance.pk else ():
            if name in self.changed_data and self.fields[name].show_hidden_initial:
                report_conflict(self[name])
            elif name not in self.changed_data and isinstance(self.fields[name], forms.SplitDateTimeField):
                self.cleaned_data[name] = getattr(self.instance, name)  # The form has no fractions of a second.
        return super().clean()


class MergingFormSet(forms.BaseInlineFormSet):
    def clean(self) -> None:
        if any(form.instance.pk is None for form in self.initial_forms):
            raise forms.ValidationError(_("A row was removed after you opened the page. Reload it, and edit it again."))
        super().clean()

    def delete_existing(self, obj: Any, commit: bool = True) -> None:
        if commit:
            delete_rows(type(obj).objects.filter(pk=obj.pk))
            obj.pk = None  # Django's own deletion leaves it so.
