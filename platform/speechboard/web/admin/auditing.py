"""What the audit log says of a row that was added, edited or deleted in the admin."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import models

from speechboard.challenges.audit import describe_change
from speechboard.core.languages import as_written
from speechboard.web.admin.translating import translation_fields
from speechboard_scoring.messages import Message, joined, sentences


def named(row: models.Model) -> str:
    name = as_written(row)
    phrases = {
        "allowance": Message('the allowance "{name}"', name=name),
        "announcement": Message('the announcement "{name}"', name=name),
        "answer": Message('the answer "{name}"', name=name),
        "challenge": Message('the challenge "{name}"', name=name),
        "datafile": Message('the data file "{name}"', name=name),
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


def saving_entries(form: forms.ModelForm, formsets: Any) -> Iterator[str]:
    """Yields the old and new values of each row, and then one entry that names all that was touched."""
    for edited in [form, *(row for formset in formsets for row in formset.initial_forms)]:
        if edited.instance.pk and (changes := _changes(edited)):
            listed = joined(changes, Message("{first}; {second}"))
            yield Message('Changed "{row}": {changes}.', row=as_written(edited.instance), changes=listed)
    if edits := list(_edits(form, formsets)):
        yield sentences(Message("Edited {row}.", row=named(form.instance)), *edits)


def _changes(form: forms.ModelForm) -> list[str]:
    columns = {field.name: field for field in form.instance._meta.concrete_fields}
    values = {name: columns[name].value_from_object(form.instance) for name in form.changed_data if name in columns}
    values |= {name: form.cleaned_data[name] for name in form.changed_data if name in translation_fields(form)}
    return [describe_change(name, form.initial.get(name), value) for name, value in values.items()]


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
