from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import urlencode

from speechboard.challenges.models import Phase
from speechboard.http.loading import load_board_access, load_challenge
from speechboard.http.page_cache import CSRF_MARK, SharedPage, cached_for_visitors, shared_response
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.counting import counts_best
from speechboard.results.boards.overview import published_tables, scored_tables
from speechboard.results.boards.published import published_results
from speechboard.results.boards.view import WHERE, view_of
from speechboard.results.exports.latex import board_needs_unicode
from speechboard.submissions.contest.reveal import awaited_count, awaits_correction
from speechboard.teams.registration import team_of
from speechboard.web.board_rows import BoardRows
from speechboard.web.exports import board_downloads

MOST_NARROW_COLUMNS = 5  # of figures and declarations; with more, the table takes the whole width
FEWEST_SEARCHED = 10
ROW_BYTES = 1500  # that a page keeps alive for each row of its board
OVERVIEW_LINES = 10


@cached_for_visitors
def board(request: HttpRequest, phase_id: int) -> HttpResponse:
    return shared_response(request, phase_id, lambda: _board_page(request, phase_id))


def _board_page(request: HttpRequest, phase_id: int) -> SharedPage:
    allowed = load_board_access(request, phase_id)
    phase = allowed.phase
    unfiltered, query = current_board(allowed), request.GET.dict()
    view = view_of(unfiltered, query)
    listing, whole, shown = BoardRows(view, query), view.whole, view.board
    titles = phase.active_setup.slice_titles if phase.active_setup and whole.slices else {}
    views = {key: titles.get(key, "") for key in whole.slice_values}
    is_private_view = allowed.sees_all and (not phase.is_revealed or phase.challenge.anonymous)
    count = len(shown.rows) + len(shown.late)
    compared = {"slice": view.slice_key, "view": "organizer" if is_private_view else None}
    compared_query = urlencode({name: value for name, value in compared.items() if value})
    context = {
        "csrf_token": CSRF_MARK,
        "challenge": phase.challenge,
        "phase": phase,
        "phases": list(Phase.objects.of([phase.challenge])),
        "access": allowed,
        "board": shown,
        "listing": listing,
        "rows": listing.on_time,
        "entry_count": count,
        "columns": view.columns,
        "is_wide": bool(view.heat) or len(view.columns) + len(shown.questions) > MOST_NARROW_COLUMNS,
        "is_searchable": count >= FEWEST_SEARCHED or bool(listing.search),
        "filters": [(each, values) for each in whole.questions if (values := unfiltered.declared_values(each))],
        "kept_query": {name: value for name, value in listing.query.items() if not name.startswith(WHERE)},
        "sort": view.sort.key if view.sort else phase.task.ranking_key,
        "views": views,
        "slice_columns": list(whole.slices),
        "slice_column": whole.slice_column,
        "slice_labels": whole.slice_values,
        "view": view.slice,
        "view_title": views.get(view.slice),
        "heat": view.heat,
        "downloads": board_downloads(allowed, view),
        "needs_unicode": board_needs_unicode(view),
        "comparison_query": f"?{compared_query}" if compared_query else "",
        "is_private_view": is_private_view,
        "uploads_left": awaited_count(phase) if phase.results_wait else 0,
        "awaits_correction": phase.results_wait and awaits_correction(phase),
        "counts_best": counts_best(phase),
        "published": published_results(phase, view.slice_key),
        "has_analysis": phase.task.scorer.has_analysis and bool(views),
    }
    html = render_to_string("boards/board.html", context, request)
    return SharedPage(html, lambda team_id: listing.with_own(html, team_id), 2 * len(html) + ROW_BYTES * count)


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    tables, own = scored_tables(request.user, challenge), team_of(request.user, challenge)
    whole = [table for table in tables if table.slug == request.GET.get("table")]
    context = {
        "challenge": challenge,
        "phases": list(Phase.objects.of([challenge])),
        "tables": whole or tables,
        "most_lines": None if whole else OVERVIEW_LINES,
        "own_team": own.pk if own else 0,
        "published_tables": [] if whole else published_tables(challenge),
    }
    return render(request, "boards/overview.html", context)
