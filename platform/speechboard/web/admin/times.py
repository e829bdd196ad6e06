"""Dates in the admin, which are entered and shown in their challenge's time zone."""

from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, datetime, time, tzinfo
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.core.zones import zone_named, zone_names


class _ClockField(forms.TimeField):
    input_formats = ["%H:%M:%S", "%H:%M", "%H:%M:%S%z", "%H:%M%z", "%H:%M:%S %z", "%H:%M %z"]

    def strptime(self, value: str, format: str) -> time:
        return datetime.strptime(value.replace("−", "-"), format).timetz()  # noqa: DTZ007


# Every language gets these formats. One without seconds would move a deadline of 23:59:59 when its day is edited.
_FORMATS = "%Y-%m-%d", "%H:%M:%S"


class _FirstShown(forms.SplitHiddenDateTimeWidget):
    def __init__(self) -> None:
        super().__init__(None, *_FORMATS)


class MomentField(forms.SplitDateTimeField):
    """A time with an offset, such as 23:59+09:00, is taken at its word."""

    hidden_widget = _FirstShown
    zone: tzinfo | None = None  # The typed time is in this zone, if it is not the one that is shown.

    default_error_messages = {
        "invalid_date": gettext_lazy("Give the date as well, as in 2030-03-14."),
        "invalid_time": gettext_lazy("Give the time as well, as in 23:59."),
    }

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        clock = _ClockField(
            required=False, error_messages={"invalid": _("Write a time such as 23:59, or 23:59+09:00.")}
        )
        self.fields = (self.fields[0], clock)
        for widget, pattern in zip(self.widget.widgets, _FORMATS, strict=True):
            widget.format = pattern

    def clean(self, value: Any) -> Any:
        # A datetime is a stored value that was not edited.
        return value if isinstance(value, datetime) else super().clean(value)

    def compress(self, data_list: Any) -> datetime | None:
        day, clock = data_list or (None, None)
        if day and not MINYEAR < day.year < MAXYEAR:
            raise forms.ValidationError(_("This year is out of range. For no limit, leave the date empty."))
        if day and clock and clock.tzinfo:
            return datetime.combine(day, clock)
        with timezone.override(self.zone or timezone.get_current_timezone()):
            try:
                return super().compress(data_list)
            except forms.ValidationError as error:
                if error.code != "ambiguous_timezone":
                    raise
                problem = _(
                    "The clocks change then, so this time comes twice or never. Add its offset, as in 02:30+01:00."
                )
                raise forms.ValidationError(problem) from None


def read_dates_in(zone: str, form: forms.BaseForm) -> None:
    """A date that is typed together with a new zone is meant in that zone."""
    for field in form.fields.values():
        if isinstance(field, MomentField) and zone in zone_names():
            field.zone = zone_named(zone)


def shown_zone(request: HttpRequest, usual: str) -> tzinfo:
    """A page that stayed open while the zone was changed means the zone that it names."""
    name = request.POST.get("shown_zone", "")
    return zone_named(name if name in zone_names() else usual)


def time_column(name: str, title: Any, challenge: str = "challenge") -> Callable[[Any], str]:
    """Returns a column that shows each row's time in the zone of its own challenge."""

    @admin.display(description=title, ordering=name)
    def column(row: Any) -> str:
        moment = getattr(row, name)
        return attrgetter(challenge)(row).time_text(moment) if moment else "–"

    column.__name__ = name
    return column
