"""Two people may edit one field at the same time. The second is told, and replaces nothing unseen."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from speechboard.core.zones import time_text


class EditingForm(forms.BaseForm):
    """Each field also sends the value that it first showed, so a tab left open saves only what was edited in it."""

    def __init__(self, *sent: Any, **settings: Any) -> None:
        super().__init__(*sent, **settings)
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any] | None:
        for name in self.edits():
            if self[name].html_initial_name in self.data:
                report_conflict(self[name])
        return super().clean()

    def edits(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in self.changed_data}


def report_conflict(bound: forms.BoundField) -> None:
    """The form then holds the present value as the one it showed, so saving again replaces that."""
    form, field, hidden = bound.form, bound.field, bound.field.hidden_widget()
    shown = hidden.value_from_datadict(form.data, form.files, bound.html_initial_name)
    if not (_differs(field, bound.initial, shown) and _differs(field, bound.initial, bound.data)):
        return
    problem = _("This changed after you opened the page, and is now {value}. Save again to replace it.")
    form.add_error(bound.name, problem.format(value=_in_words(bound)))
    widget = hidden.get_context(bound.html_initial_name, field.prepare_value(bound.initial), None)["widget"]
    parts = widget.get("subwidgets", [widget])
    for name in {part["name"] for part in parts}:
        form.data.setlist(name, [part["value"] or "" for part in parts if part["name"] == name])  # type: ignore[attr-defined]


def _in_words(bound: forms.BoundField) -> str:
    value = bound.initial
    if value in bound.field.empty_values:
        return pgettext("value of a field", "empty")
    if isinstance(value, datetime):
        return time_text(value, timezone.get_current_timezone())
    label = getattr(bound.field, "label_from_instance", str)
    return f"“{Truncator(', '.join(map(label, value)) if isinstance(value, list) else value).chars(300)}”"


def _differs(field: forms.Field, stored: Any, sent: Any) -> bool:
    """A browser sends its own line ends."""
    if isinstance(stored, str) and isinstance(sent, str):
        return stored.strip().splitlines() != sent.strip().splitlines()
    return field.has_changed(stored, sent)
