"""What an organizer chooses for a pack, and for the columns of a table of ratings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.models import TrackTask
from speechboard.results.ratings.packs import MAX_ITEMS
from speechboard.submissions.ratings.tables import SCORE
from speechboard_scoring.files.record import field_name
from speechboard_scoring.statistics.ratings import Scale

# No key of a scale can be one of these.
LEFT_OUT, NEW_HIGHER, NEW_LOWER = "-", "+higher", "+lower"
MAX_ACRONYM = 5


class PackForm(forms.Form):
    items = forms.IntegerField(label=gettext_lazy("Items in the sample"), min_value=1, max_value=MAX_ITEMS)
    seed = forms.RegexField(r"^[\w.-]+$", label=gettext_lazy("Seed"), max_length=64)
    has_references = forms.BooleanField(required=False)


class ColumnsForm(forms.Form):
    """It is always bound, to the usual choices if there are no others, so that a preview can be shown at once."""

    def __init__(self, task: TrackTask, columns: Sequence[str], given: Mapping[str, Any]) -> None:
        self.task, self.columns = task, sorted(columns)
        self.scales = {scale.key: scale for scale in task.rating_scales}
        usual = {f"use-{at}": use for at, use in enumerate(self._usual_uses())}
        usual |= {f"title-{at}": _title_of(column) for at, column in enumerate(self.columns)}
        super().__init__({name: given.get(name) or value for name, value in usual.items()})
        uses = [
            *((key, scale.title) for key, scale in self.scales.items()),
            (NEW_HIGHER, _("A new scale; higher is better")),
            (NEW_LOWER, _("A new scale; lower is better")),
            (LEFT_OUT, _("Leave it out")),
        ]
        for at, column in enumerate(self.columns):
            self.fields[f"use-{at}"] = forms.ChoiceField(
                label=_("The column “{column}” is").format(column=column), choices=uses
            )
            self.fields[f"title-{at}"] = forms.CharField(label=_("Title of the new scale"), max_length=60)

    def _usual_uses(self) -> list[str]:
        """Tools also export such numbers as a trial's time, so among several a column must be named like a scale."""
        key_of = {field_name(text): key for key, scale in self.scales.items() for text in (scale.title, key)}
        uses = {column: key_of[column] for column in self.columns if column in key_of}
        unused = [key for key in self.scales if key not in uses.values()]
        for column in [column for column in self.columns if column in SCORE and column not in uses][:1]:
            uses[column] = unused[0] if len(self.scales) == len(unused) == 1 else NEW_HIGHER
        return [uses.get(column, LEFT_OUT if len(self.columns) > 1 else NEW_HIGHER) for column in self.columns]

    def rows(self) -> Iterator[tuple[forms.BoundField, forms.BoundField | None]]:
        for at in range(len(self.columns)):
            use = self[f"use-{at}"]
            yield use, self[f"title-{at}"] if use.value() in (NEW_HIGHER, NEW_LOWER) else None

    def chosen_scales(self) -> dict[str, Scale]:
        """Returns them by column. Call it on a valid form."""
        chosen, taken = {}, {*self.task.taken_keys(), *self.scales}
        for at, column in enumerate(self.columns):
            use, title = self.cleaned_data[f"use-{at}"], self.cleaned_data[f"title-{at}"]
            if use in self.scales:
                chosen[column] = self.scales[use]
            elif use != LEFT_OUT:
                stem = re.sub(r"^(rank(_|$))+", "", re.sub(r"\W+", "_", column).strip("_"))[:30] or "score"
                keys = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
                taken.add(key := next(key for key in keys if key not in taken))
                chosen[column] = Scale(key=key, title=title, better="lower" if use == NEW_LOWER else "higher")
        return chosen


def _title_of(column: str) -> str:
    is_acronym = len(column) <= MAX_ACRONYM and column not in SCORE
    return column.upper() if is_acronym else column.replace("_", " ").capitalize()[:60]
