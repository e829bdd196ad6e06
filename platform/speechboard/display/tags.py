"""The tags and filters of the templates that need no site."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, tzinfo
from functools import lru_cache

from django import template
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.utils.translation import to_locale

from speechboard.core.zones import day_text
from speechboard.display.bars import Bar, interval_text
from speechboard.display.labels import label, rank_span
from speechboard_scoring.messages import reader_language, translated
from speechboard_scoring.messages.sizes import format_size
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.resampling import Interval
from speechboard_scoring.task import AnyTask

register = template.Library()
register.filter("translated", translated)
register.filter("label", label)
register.filter("size", format_size)
register.filter("span", rank_span)
register.filter("direction", direction)
register.filter("interval_text", interval_text)


_SPACE_AFTER_WIDE_MARK = re.compile(r"([。：？！](?:</[a-z]+>)*)\s+")


@register.simple_block_tag
def sentences(content: str) -> str:
    """A full-width mark brings its own space, so the template's space between sentences is taken out."""
    return mark_safe(_SPACE_AFTER_WIDE_MARK.sub(r"\1", content))  # The content is rendered, and so escaped already.


@register.filter
def shown(metric: Metric, value: float | None) -> str:
    return metric.format(value)


@register.filter
def shown_from(metric: Metric, values: Mapping[str, float | None] | None) -> str:
    return metric.format((values or {}).get(metric.key))


@register.simple_tag
def html_language(code: str = "") -> str:
    """Returns a tag such as zh-Hans."""
    return to_locale(code or reader_language()).replace("_", "-")


@register.filter
def cell_text(cell: object) -> str:
    return "–" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else translated(cell)


@register.filter
def pairs(mapping: Mapping[str, object] | None) -> Iterable[tuple[str, object]]:
    """In a template, `mapping.items` would find a user's key called "items" first."""
    return mapping.items() if mapping else ()


@register.filter
def get(mapping: Mapping[object, object] | str, key: object) -> object:
    return mapping.get(key, "") if isinstance(mapping, Mapping) else ""


@register.simple_tag
def interval_cell(metric: Metric, interval: Interval | None, bar: Bar | None) -> str:
    """This is no template, since including one for each row is slow."""
    if interval is None:
        return mark_safe("<td></td>")
    drawing = bar and (
        f'<svg aria-hidden="true"><line x1="{bar.low}" x2="{bar.high}" y1="7" y2="7"/>'
        f'<circle cx="{bar.dot}" cy="7" r="4.5"/></svg>'
    )
    ends = escape(bar.text if bar else interval_text(metric, interval))
    return mark_safe(f'<td class="interval">{drawing or ""}<span class="sub">{ends}</span></td>')


@register.filter
def slice_name(column: str | None, task: AnyTask) -> str:
    return translated(task.slice_name(column)) if column else ""


@register.filter
def day(moment: datetime, zone: tzinfo) -> str:
    return _day_in(reader_language(), moment.astimezone(zone).date())


@lru_cache(maxsize=1000)
def _day_in(language: str, local: date) -> str:
    """Each row of a board has a day, so they are cached. `language` keeps the readers' entries apart."""
    return day_text(datetime.combine(local, time()))
