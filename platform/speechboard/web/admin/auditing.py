"""What the audit log says of a row that was added, edited or deleted in the admin."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import models

from speechboard.challenges.audit import describe_change
from speechboard.core.languages import as_written
from speechboard.display.labels import clauses
from speechboard.web.admin.challenge_form import AccountsField
from speechboard.web.admin.options import Unstated
from speechboard_scoring.messages import Message, joined, sentences


def named(row: models.Model) -> str:
    name = as_written(row)
    phrases = {
        "allowance": Message('the allowance "{name}"', name=name),
        "announcement": Message('the announcement "{name}"', name=name),
        "answer": Message('the answer "{name}"', name=name),
        "challenge": Message('the challenge "{name}"', name=name),
        "datafile": Message('the data file "{name}"', name=name),
        "faqentry": Message('the FAQ entry "{name}"', name=name),
        "image": Message('the image "{name}"', name=name),
        "membership": Message('the membership "{name}"', name=name),
        "page": Message('the page "{name}"', name=name),
        "phase": Message('the phase "{name}"', name=name),
        "publishedresult": Message('the published result "{name}"', name=name),
        "question": Message('the question "{name}"', name=name),
        "systemdescription": Message('the system description "{name}"', name=name),
        "tracktask": Message('the task "{name}"', name=name),
        "team": Message('the team "{name}"', name=name),
        "track": Message('the track "{name}"', name=name),
    }
    return phrases.get(row._meta.model_name or "") or Message('"{text}"', text=name)


def saving_entries(form: forms.ModelForm, formsets: Any, *, is_new: bool = False) -> Iterator[str]:
    """Yields the old and new values of each row, and then one entry that names all that was touched."""
    for edited in [form, *(row for formset in formsets for row in formset.forms)]:
        changes = _changes(edited) if edited.instance.pk else _last_values(edited)
        if changes:
            listed = clauses(changes)
            yield Message('Changed "{row}": {changes}.', row=as_written(edited.instance), changes=listed)
    if not is_new and (edits := list(_edits(form, formsets))):
        yield sentences(Message("Edited {row}.", row=named(form.instance)), *edits)


def _changes(form: forms.ModelForm) -> list[str]:
    values = {name: form.cleaned_data.get(name) for name in form.changed_data if name in _with_values(form)}
    return [describe_change(name, _first_value(form, name), _plain(value)) for name, value in values.items()]


def _last_values(form: forms.ModelForm) -> list[str]:
    """Describes a row that was deleted from a list. A row that was left blank had no values."""
    values = {name: _first_value(form, name) for name in _with_values(form) if form.initial.get(name)}
    return [describe_change(name, value, None) for name, value in values.items() if form.cleaned_data.get("DELETE")]


def _with_values(form: forms.ModelForm) -> list[str]:
    """The log cannot hold a file, and a hidden field was not edited by anyone."""
    return [each.name for each in form if not (each.is_hidden or isinstance(each.field, forms.FileField))]


def _first_value(form: forms.ModelForm, name: str) -> object:
    field, value = form.fields[name], form.initial.get(name)
    if type(field) is forms.ModelChoiceField and field.queryset is not None:  # It holds the id of a row.
        return field.queryset.filter(pk=value).first()
    return value.split() if value and isinstance(field, AccountsField) else _plain(value)


def _plain(value: Any) -> object:
    is_rows = isinstance(value, list | models.QuerySet) and all(isinstance(each, models.Model) for each in value)
    return list(map(as_written, value)) if is_rows else None if value is Unstated else value


def _edits(form: forms.ModelForm, formsets: Any) -> Iterator[str]:
    """Fields go by their names, which are the same in every language."""
    if form.changed_data:
        yield Message("Changed {fields}.", fields=joined(form.changed_data))
    for formset in formsets:
        for row in formset.new_objects:
            yield Message("Added {row}.", row=named(row))
        for row, names in formset.changed_objects:
            yield Message("Changed {fields} for {row}.", fields=joined(names), row=named(row))
        for row in formset.deleted_objects:
            yield Message("Deleted {row}.", row=named(row))
