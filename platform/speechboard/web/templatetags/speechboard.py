from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo
from typing import Any

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from speechboard.challenges.models import Challenge, DataFile, Phase, Question
from speechboard.core.zones import ANYWHERE_ON_EARTH, day_text, time_text, zone_label, zone_named
from speechboard.results.reports.history import Entry, what_counts
from speechboard.results.visibility import visible_pages
from speechboard.submissions.uploads.quota import Quota
from speechboard.teams.outbox import outbox_state
from speechboard.web.markdown import render_markdown
from speechboard_scoring.messages import joined, translated

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("reply_label", Question.reply_label)
register.simple_tag(what_counts)


@register.filter
def listed(items: Iterable[object]) -> str:
    return translated(joined(items))


@register.filter
def quoted(items: Iterable[object]) -> list[str]:
    return [_("“{text}”").format(text=item) for item in items]


@register.filter
def quota_left(quota: Quota, phase: Phase) -> str:
    if quota.remaining is None:
        return _("No limit on submissions")
    today = _("{left} of {limit} left today").format(left=quota.left_today, limit=phase.daily_quota)
    in_all = _("{left} of {limit} left in all").format(left=quota.left_in_total, limit=phase.total_quota)
    if quota.left_today is None or quota.left_in_total is None:
        left = in_all if quota.left_today is None else today
    else:
        left = _("{today}, {in_all}").format(today=today, in_all=in_all)
    return _("{quota}, and {count} extra").format(quota=left, count=quota.extra) if quota.extra else left


@register.filter
def any_unfinished(history: Iterable[Entry]) -> bool:
    return any(not entry.evaluation.is_finished for entry in history)


@register.simple_tag
def sends_mail() -> bool:
    return settings.SENDS_MAIL


@register.simple_tag
def mail_is_stuck() -> bool:
    return outbox_state().is_stuck


@register.inclusion_tag("challenges/_tabs.html", takes_context=True)
def challenge_tabs(context: template.Context, challenge: Challenge) -> dict[str, Any]:
    request, allowed = context["request"], context.get("access")
    route = request.resolver_match.url_name
    # A board caches its tabs under the key of its `access`, so they must come from that same object.
    pages = list(allowed.pages if allowed else visible_pages(request.user, challenge))
    is_organizer = allowed.is_organizer if allowed else challenge.is_organized_by(request.user)
    has_files = challenge.data_files.exclude(audience=DataFile.Audience.NOBODY).exists()
    tabs = [
        (_("Overview"), challenge.get_absolute_url(), route == "challenge"),
        *((page.local.title, page.get_absolute_url(), page == context.get("page")) for page in pages[1:]),
        *[(_("Downloads"), reverse("data_files", args=[challenge.slug]), route == "data_files")] * has_files,
        (_("Leaderboards"), reverse("overview", args=[challenge.slug]), route in ("overview", "board", "comparison")),
        (
            _("My team"),
            reverse("team", args=[challenge.slug]),
            route in ("team", "manage_team", "join", "upload", "submission", "report", "report_item"),
        ),
        (pgettext("a tab", "Questions"), reverse("questions", args=[challenge.slug]), route == "questions"),
    ]
    if allowed.is_reviewer if allowed else challenge.is_reviewed_by(request.user):
        tabs.append((_("Reviews"), reverse("reviews", args=[challenge.slug]), route in ("reviews", "review")))
    if is_organizer:
        tabs.append((pgettext("a tab", "Manage"), reverse("admin:dashboard", args=[challenge.pk]), False))
    return {"tabs": tabs}


@register.filter
def come_back(request: HttpRequest) -> str:
    """Returns the query that brings someone back to this page after signing in."""
    if not isinstance(request, HttpRequest):
        return ""
    target = request.GET.get("next") if request.path.startswith("/accounts/") else request.path
    return f"?{urlencode({'next': target})}" if target else ""


@register.filter
def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return _("{count} seconds").format(count=max(5, round(seconds / 5) * 5))
    if seconds < 5400:
        return _minutes(round(seconds / 60))
    return _("{decimal} hours").format(decimal=f"{seconds / 3600:.1f}")


@register.filter
def time_until(moment: datetime) -> str:
    """Words up to a day. Django's `timeuntil` lists the parts with a comma in every language."""
    hours, minutes = divmod(max(0, (moment - timezone.now()) // timedelta(minutes=1)), 60)
    in_hours = ngettext("{count} hour", "{count} hours", hours).format(count=hours)
    if hours and minutes:
        return _("{hours}, {minutes}").format(hours=in_hours, minutes=_minutes(minutes))
    return in_hours if hours else _minutes(minutes)


def _minutes(count: int) -> str:
    return ngettext("{count} minute", "{count} minutes", count).format(count=count)


@register.filter
def when(moment: datetime, zone: tzinfo) -> str:
    return time_text(moment, zone)


@register.filter
def as_time(moment: datetime, challenge: Challenge) -> str:
    """A sentence that is translated whole can include no template, and uses this filter instead."""
    return _part("parts/time.html", moment, challenge)


@register.filter
def as_deadline(moment: datetime, challenge: Challenge) -> str:
    """Adds the reader's own time and a countdown."""
    return _part("parts/deadline.html", moment, challenge)


def _part(name: str, moment: datetime, challenge: Challenge) -> str:
    return mark_safe(render_to_string(name, {"moment": moment, "challenge": challenge}).strip())


@register.filter
def exactly_when(moment: datetime, zone: tzinfo) -> str:
    return time_text(moment, zone, seconds=True)


@register.filter
def zone_at(moment: datetime, zone: tzinfo) -> str:
    return zone_label(moment.astimezone(zone))


@register.filter
def minutes_ahead(moment: datetime, zone: tzinfo) -> int:
    return (moment.astimezone(zone).utcoffset() or timedelta()) // timedelta(minutes=1)


@register.filter
def anywhere_on_earth(moment: datetime) -> str:
    local = moment.astimezone(zone_named(ANYWHERE_ON_EARTH))
    return _("{day}, {clock}").format(day=day_text(local, with_year=False), clock=f"{local:%H:%M}")
