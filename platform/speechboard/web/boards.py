from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from speechboard.challenges.models import Phase
from speechboard.http.loading import load_challenge, load_phase
from speechboard.http.page_cache import cached_for_visitors
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.counting import counts_best
from speechboard.results.boards.overview import published_tables, scored_tables
from speechboard.results.boards.published import published_results
from speechboard.results.charts.bars import bars
from speechboard.results.charts.heat import heat_map
from speechboard.results.visibility import access
from speechboard.submissions.reveal import awaited_count


@cached_for_visitors
def board(request: HttpRequest, phase_id: int) -> HttpResponse:
    phase = load_phase(request.user, phase_id)
    allowed = access(request.user, phase, as_public=request.GET.get("view") != "organizer")
    built = current_board(allowed)
    titles = phase.active_setup.slice_titles if phase.active_setup and built.slice_values else {}
    views = {value: titles.get(value, "") for value in built.slice_values}
    view = request.GET.get("slice", "")
    if view in views:
        built = built.of_slice(view)
    keys = [metric.key for metric in built.columns]
    sort = request.GET["sort"] if request.GET.get("sort") in keys else phase.task.ranking_key
    spans = {
        row.submission_id: (row.score(phase.task.ranking_key), row.interval)
        for row in built.rows + built.late
        if row.interval
    }
    context = {
        "challenge": phase.challenge,
        "phase": phase,
        "phases": Phase.objects.of([phase.challenge]),
        "access": allowed,
        "board": built,
        "rows": built.sorted_by(sort),
        "sort": sort,
        "bars": bars(phase.metrics[0], spans),
        "views": views,
        "view": view if view in views or view == "all" else "",
        "view_title": views.get(view),
        "heat": heat_map(built) if view != "all" else None,
        "is_private_view": allowed.sees_final and not phase.is_revealed,
        "uploads_left": awaited_count(phase) if phase.results_wait else 0,
        "counts_best": counts_best(phase),
        "published": published_results(phase, view if view in views else None),
        "has_analysis": phase.task.scorer.has_analysis and bool(views),
    }
    return render(request, "boards/board.html", context)


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = load_challenge(request.user, slug)
    context = {
        "challenge": challenge,
        "phases": Phase.objects.of([challenge]),
        "tables": scored_tables(request.user, challenge),
        "published_tables": published_tables(challenge),
    }
    return render(request, "boards/overview.html", context)
