"""Charts on pages, and the links to tables and charts as files."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from speechboard.challenges.models import Challenge
from speechboard.results.boards.board import Board
from speechboard.results.boards.caching import current_records
from speechboard.results.boards.overview import Table
from speechboard.results.charts.files import charts_of
from speechboard.results.charts.inline import plot
from speechboard.results.charts.progress import Timeline, team_progress
from speechboard.results.exports import TABLE_FORMATS
from speechboard.results.visibility import Access
from speechboard.web.exports import asks_as_organizer
from speechboard_scoring.printing.figures import FIGURE_FORMATS

register = template.Library()
register.simple_tag(current_records)
register.simple_tag(team_progress)

Links = list[tuple[str, str]]  # label and URL


@register.inclusion_tag("parts/timeline.html")
def timeline_chart(timeline: Timeline, name: str) -> dict[str, Any]:
    return {"timeline": timeline, "metric": timeline.metric, "plot": plot(timeline), "name": name}


@register.simple_tag
def board_downloads(
    request: HttpRequest, access: Access, board: Board, view: str, slices: Iterable[str]
) -> list[tuple[str, Links]]:
    """Of the board as the page shows it, in groups."""
    wanted = {"slice": view} if view in slices else {}
    if access.is_organizer and asks_as_organizer(request):
        wanted["view"] = "organizer"

    def url(route: str, *parts: str) -> str:
        return reverse(route, args=[board.phase.pk, *parts]) + (f"?{urlencode(wanted)}" if wanted else "")

    groups = [("Table", [(each.label, url("board_export", extension)) for extension, each in TABLE_FORMATS.items()])]
    for chart, title in charts_of(board, is_slice="slice" in wanted).items():
        groups.append((title, [(each.upper(), url("board_chart", chart, each)) for each in FIGURE_FORMATS]))
    return groups


@register.simple_tag
def overview_downloads(challenge: Challenge, table: Table) -> Links:
    return [
        (each.label, reverse("overview_export", args=[challenge.slug, table.slug, extension]))
        for extension, each in TABLE_FORMATS.items()
    ]
