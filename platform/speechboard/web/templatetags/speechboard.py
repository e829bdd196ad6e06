from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.http import urlencode
from django.utils.safestring import mark_safe

from speechboard.challenges.models import Challenge
from speechboard.results.charts.bars import Bar
from speechboard.results.reports.history import Entry, what_counts
from speechboard.results.visibility import visible_pages
from speechboard.web.markdown import render_markdown
from speechboard_scoring.metrics import Metric

register = template.Library()
register.filter("markdown", render_markdown)
register.simple_tag(what_counts)


@register.filter
def shown(metric: Metric, value: float | None) -> str:
    return metric.format(value)


@register.filter
def shown_from(metric: Metric, values: Mapping[str, float | None] | None) -> str:
    return metric.format((values or {}).get(metric.key))


@register.filter
def any_unfinished(history: Iterable[Entry]) -> bool:
    return any(not entry.evaluation.is_finished for entry in history)


@register.simple_tag
def sends_mail() -> bool:
    return settings.SENDS_MAIL


@register.inclusion_tag("challenges/_tabs.html", takes_context=True)
def challenge_tabs(context: template.Context, challenge: Challenge) -> dict[str, Any]:
    request = context["request"]
    route = request.resolver_match.url_name
    pages = list(visible_pages(request.user, challenge))
    tabs = [
        ("Overview", challenge.get_absolute_url(), route == "challenge"),
        *((page.title, page.get_absolute_url(), page == context.get("page")) for page in pages[1:]),
        ("Leaderboards", reverse("overview", args=[challenge.slug]), route in ("overview", "board", "comparison")),
        (
            "My team",
            reverse("team", args=[challenge.slug]),
            route in ("team", "join", "upload", "submission", "report", "report_item"),
        ),
    ]
    if challenge.is_organized_by(request.user):
        tabs.append(("Manage", reverse("admin:dashboard", args=[challenge.pk]), False))
    return {"tabs": tabs}


@register.filter
def come_back(request: HttpRequest) -> str:
    """The query that brings someone back to this page after signing in."""
    if not isinstance(request, HttpRequest):
        return ""
    target = request.GET.get("next") if request.path.startswith("/accounts/") else request.path
    return f"?{urlencode({'next': target})}" if target else ""


@register.filter
def pairs(mapping: Mapping[str, object]) -> Iterable[tuple[str, object]]:
    """For keys that come from users: `mapping.items` would find a key called "items" first."""
    return mapping.items()


@register.filter
def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, round(seconds / 5) * 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


@register.filter
def get(mapping: Mapping[object, object] | str, key: object) -> object:
    return mapping.get(key, "") if isinstance(mapping, Mapping) else ""


@register.filter
def anywhere_on_earth(moment: datetime) -> str:
    return date_format(moment - timedelta(hours=12), "j M, H:i")


@register.filter
def span(ranks: tuple[int, int]) -> str:
    return str(ranks[0]) if ranks[0] == ranks[1] else f"{ranks[0]}–{ranks[1]}"


@register.simple_tag
def interval_cell(bar: Bar | str) -> str:
    """Not a template of its own, since including one for each of 500 rows is slow."""
    if not isinstance(bar, Bar):
        return mark_safe("<td></td>")
    return mark_safe(  # a bar holds only formatted numbers
        f'<td class="interval"><svg aria-hidden="true"><line x1="{bar.low}" x2="{bar.high}" y1="7" y2="7"/>'
        f'<circle cx="{bar.dot}" cy="7" r="4.5"/></svg><span class="sub">{bar.text}</span></td>'
    )
