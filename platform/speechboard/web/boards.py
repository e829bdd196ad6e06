from dataclasses import replace
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import escape
from django.utils.http import urlencode
from django.utils.translation import get_language
from django.views.decorators.http import require_safe

from speechboard.challenges.models import Phase
from speechboard.core.latest import Latest
from speechboard.http.loading import board_access, load_challenge
from speechboard.http.page_cache import cached_for_reader, cached_for_visitors, cached_phase
from speechboard.results.boards.analyses import FIRST_SYSTEMS
from speechboard.results.boards.board import Board
from speechboard.results.boards.caching import MAX_ROWS, current_board, size_of
from speechboard.results.boards.counting import counts_best
from speechboard.results.boards.filters import filters_of
from speechboard.results.boards.overview import published_tables, scored_tables
from speechboard.results.boards.published import published_results
from speechboard.results.boards.view import WHERE, View, view_of
from speechboard.results.exports.citations import board_entry
from speechboard.results.exports.latex import board_needs_unicode
from speechboard.results.exports.sheets import board_title
from speechboard.results.visibility import Access, access
from speechboard.submissions.contest.reveal import awaited_count, awaits_correction, awaits_ratings
from speechboard.teams.registration import team_of
from speechboard.web.board_rows import BoardRows
from speechboard.web.exports import board_downloads
from speechboard.web.requests import origin_of

MAX_NARROW_COLUMNS = 5  # A table with more columns of figures and declarations takes the whole width.
MIN_SEARCHABLE_ROWS = 10
OVERVIEW_LINES = 10

_views: Latest[tuple[Board, View]] = Latest(MAX_ROWS, lambda pair: size_of(pair[0]))


@require_safe
@cached_for_visitors
def board(request: HttpRequest, phase_id: int) -> HttpResponse:
    allowed = board_access(request, cached_phase(phase_id))
    if not allowed.sees_board:
        context = {"challenge": allowed.phase.challenge, "phase": allowed.phase, "access": allowed}
        return render(request, "boards/for_teams.html", context, status=403)
    return cached_for_reader(request, allowed, lambda: board_page(request, allowed, "boards/board.html"))


def board_page(request: HttpRequest, allowed: Access, template: str) -> HttpResponse:
    unfiltered, view = _current_view(request, allowed)
    if unfiltered.phase.revision != allowed.phase.revision:  # The board is newer than this request.
        allowed = replace(allowed, phase=unfiltered.phase)
    context = _context(allowed, unfiltered, view, BoardRows(view, request.GET.dict(), allowed.team))
    context["fragment_key"] = str((allowed.page_key, request.LANGUAGE_CODE, request.get_full_path()))
    origin, phase = origin_of(request), allowed.phase
    context["embedding"] = lambda: _embedding(origin, view)
    context["citation"] = cache(
        lambda: board_entry(phase, origin) if phase.is_final and not allowed.is_benchmark else ""
    )
    return render(request, template, context)


def _embedding(origin: str, view: View) -> str:
    query = urlencode(view.query | {"lang": get_language() or ""})
    url = f"{origin}{reverse('embed', args=[view.board.phase.pk])}?{query}"
    html = '<iframe src="{}" title="{}" width="100%" height="600" style="border: 0"></iframe>'
    return html.format(escape(url), escape(board_title(view)))


def _current_view(request: HttpRequest, allowed: Access) -> tuple[Board, View]:
    """While scores arrive faster than a board is built, the requests that waited for one build share the next."""
    phase = allowed.phase

    def build() -> tuple[Board, View]:
        unfiltered = current_board(replace(allowed, phase=cached_phase(phase.pk)))
        return unfiltered, view_of(unfiltered, request.GET.dict())

    key = request.get_full_path(), allowed.sees_all
    return _views.get(key, (phase.revision, phase.is_revealed), build, or_newer=True)


def _context(allowed: Access, unfiltered: Board, view: View, listing: BoardRows) -> dict[str, Any]:
    """What is slow to compute is given as a function, which the template calls only if its fragment is not cached."""
    phase, whole, shown = allowed.phase, view.whole, view.board
    titles = phase.active_setup.slice_titles if phase.active_setup and whole.slices else {}
    views = {key: titles.get(key, "") for key in whole.slice_values}
    is_private_view = allowed.sees_all and (not phase.is_revealed or phase.challenge.anonymous)
    count = len(shown.rows) + len(shown.late)
    kept_query = {name: value for name, value in listing.query.items() if not name.startswith(WHERE)}
    # The comparison and the analysis open on the first rows that are shown here.
    first_ids = [row.submission_id for row in (shown.rows + shown.late)[:FIRST_SYSTEMS]] if shown.subset else []
    private = "organizer" if is_private_view else None
    return {
        "title": lambda: board_title(view),
        "unfiltered_query": _query(**kept_query, q=listing.search),
        "challenge": phase.challenge,
        "phase": phase,
        "access": allowed,
        "board": shown,
        "listing": listing,
        "rows": listing.on_time,
        "entry_count": count,
        "columns": view.columns,
        "is_wide": bool(view.heat) or len(view.columns) + len(shown.questions) > MAX_NARROW_COLUMNS,
        "is_searchable": count >= MIN_SEARCHABLE_ROWS or bool(listing.search),
        "kept_query": kept_query,
        "sort": view.sort.key if view.sort else shown.ranking.metric.key,
        "views": views,
        "slice_columns": list(whole.slices),
        "slice_column": whole.slice_column,
        "slice_labels": whole.slice_values,
        "view": view.slice,
        "view_title": views.get(view.slice),
        "heat": view.heat,
        "opens_on_metrics": whole.opens_on_metrics,
        "date_zone": None if views else phase.challenge.zone,
        "comparison_query": _query(first=first_ids[:1], second=first_ids[1:2], slice=view.slice_key, view=private),
        "analysis_query": _query(system=first_ids, view=private),
        "is_private_view": is_private_view,
        "counts_best": counts_best(phase),
        "has_analysis": phase.task.scorer.has_analysis and bool(views),
        "phases": cache(lambda: list(Phase.objects.of([phase.challenge]))),
        "filters": cache(lambda: filters_of(unfiltered.rows + unfiltered.late, whole.questions)),
        "downloads": cache(lambda: board_downloads(allowed, view)),
        "needs_unicode": lambda: board_needs_unicode(view),
        "uploads_left": cache(lambda: awaited_count(phase)),
        "awaits_correction": lambda: phase.results_wait and awaits_correction(phase),
        "awaits_ratings": lambda: phase.results_wait and awaits_ratings(phase),
        "published": cache(lambda: published_results(phase, view.slice_key)),
    }


def _query(**parts: Any) -> str:
    text = urlencode({name: value for name, value in parts.items() if value}, doseq=True)
    return f"?{text}" if text else ""


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    tables, own = scored_tables(request.user, challenge), team_of(request.user, challenge)
    phases = list(Phase.objects.of([challenge]))
    whole = [table for table in tables if table.slug == request.GET.get("table")]
    context = {
        "challenge": challenge,
        "phases": phases,
        "tables": whole or tables,
        "max_lines": None if whole else OVERVIEW_LINES,
        "has_closed_boards": any(
            not access(request.user, phase).sees_board for phase in phases if phase.participants_only
        ),
        "own_team": own.pk if own else 0,
        "published_tables": [] if whole else published_tables(challenge),
    }
    return render(request, "boards/overview.html", context)
