"""Charts on pages, and the links to tables and charts as files."""

from typing import Any

from django import template
from django.urls import reverse

from speechboard.challenges.models import Challenge
from speechboard.display.writers import TABLE_FORMATS
from speechboard.results.boards.caching import current_records
from speechboard.results.boards.overview import Line, Overview
from speechboard.results.charts.inline import plot
from speechboard.results.charts.progress import Timeline, team_progress
from speechboard.results.exports.latex import table_needs_unicode
from speechboard.web.exports import Links

register = template.Library()
register.simple_tag(current_records)
register.simple_tag(team_progress)
register.filter("needs_unicode", table_needs_unicode)


@register.inclusion_tag("parts/timeline.html")
def timeline_chart(timeline: Timeline, name: str) -> dict[str, Any]:
    return {
        "timeline": timeline,
        "metric": timeline.metric,
        "plot": plot(timeline),
        "name": name,
        "zone": timeline.zone,
    }


@register.simple_tag
def first_lines(table: Overview, limit: int | None, own_team: int) -> list[Line]:
    return table.first_lines(limit, own_team) if limit else table.lines


@register.simple_tag
def overview_downloads(challenge: Challenge, table: Overview) -> Links:
    return [
        (each.label, reverse("overview_export", args=[challenge.slug, table.slug, extension]))
        for extension, each in TABLE_FORMATS.items()
    ]
