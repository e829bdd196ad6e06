"""A challenge's time zone, and times as people read them. The command line uses this too, so it needs no Django."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from speechboard_scoring.messages import Message, localized, translated

ANYWHERE_ON_EARTH = "AoE"

_FIXED = {"UTC": UTC, ANYWHERE_ON_EARTH: timezone(timedelta(hours=-12), ANYWHERE_ON_EARTH)}
# The other names are aliases, or have the sign of their offset reversed, as Etc/GMT+8 has.
_REGIONS = ("Africa/", "America/", "Antarctica/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")
_MONTHS = (
    Message("Jan"),
    Message("Feb"),
    Message("Mar"),
    Message("Apr"),
    Message("May"),
    Message("Jun"),
    Message("Jul"),
    Message("Aug"),
    Message("Sep"),
    Message("Oct"),
    Message("Nov"),
    Message("Dec"),
)


@cache
def zone_names() -> list[str]:
    return [*_FIXED, *sorted(name for name in available_timezones() if name.startswith(_REGIONS))]


def zone_choices() -> list[tuple[str, str]]:
    labels = {ANYWHERE_ON_EARTH: localized("Anywhere on Earth (UTC−12)")}
    return [(name, labels.get(name, name.replace("_", " "))) for name in zone_names()]


def zone_named(name: str) -> tzinfo:
    return _FIXED.get(name) or ZoneInfo(name)


def zone_label(moment: datetime) -> str:
    """The label includes the offset, since an abbreviation such as CST stands for several zones.

    >>> zone_label(datetime(2030, 3, 14, tzinfo=zone_named("Asia/Kolkata")))
    'IST (UTC+5:30)'
    """
    name, offset = moment.tzname() or "", f"{moment:%z}"
    hours, minutes = int(offset[1:3]), offset[3:5]
    in_utc = f"UTC{offset[0].replace('-', '−')}{hours}" + (f":{minutes}" if minutes != "00" else "")
    if name == "UTC":
        return name
    return f"{name} ({in_utc})" if name.isalpha() else in_utc


def time_text(moment: datetime, zone: tzinfo, *, seconds: bool = False) -> str:
    return translated(time_message(moment, zone, seconds=seconds))


def time_message(moment: datetime, zone: tzinfo, *, seconds: bool = False) -> Message:
    """
    >>> time_message(datetime(2030, 3, 15, 11, 59, tzinfo=UTC), zone_named("AoE"))
    '14 Mar 2030, 23:59 AoE (UTC−12)'
    """
    local = moment.astimezone(zone)
    clock = f"{local:%H:%M:%S}" if seconds else f"{local:%H:%M}"
    return Message("{day}, {clock}", day=day_message(local), clock=f"{clock} {zone_label(local)}")


def day_text(local: datetime, *, with_year: bool = True) -> str:
    return translated(day_message(local, with_year=with_year))


def day_message(local: datetime, *, with_year: bool = True) -> Message:
    values = {"day": local.day, "month": _MONTHS[local.month - 1]}
    return (
        Message("{day} {month} {year}", year=local.year, **values) if with_year else Message("{day} {month}", **values)
    )


def day_around(moment: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """Returns the start of that day and of the next. When the clocks change, they are not 24 hours apart."""
    midnight = datetime.combine(moment.astimezone(zone).date(), datetime.min.time(), zone)
    return midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC)
