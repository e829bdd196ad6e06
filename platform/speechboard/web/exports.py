"""Tables and charts as files."""

from django.http import FileResponse, Http404, HttpRequest
from django.urls import path, reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.display.sheets import untranslated
from speechboard.display.writers import TABLE_FORMATS
from speechboard.http.downloads import attachment
from speechboard.http.loading import load_board_access, load_challenge
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.overview import published_tables, scored_tables
from speechboard.results.boards.view import ALL_METRICS, View, view_of
from speechboard.results.charts.files import chart_file, charts_of
from speechboard.results.exports.citations import board_entry, challenge_entry
from speechboard.results.exports.sheets import board_sheet, overview_sheet
from speechboard.results.visibility import Access
from speechboard.web.requests import origin_of
from speechboard_scoring.messages import Message
from speechboard_scoring.printing.figures import FIGURE_FORMATS

Links = list[tuple[str, str]]  # Each link is a label and a URL.


def board_export(request: HttpRequest, phase_id: int, extension: str) -> FileResponse:
    if extension not in TABLE_FORMATS:
        raise Http404
    allowed, view = _load_view(request, phase_id, request.GET.dict())
    with untranslated():
        sheet = board_sheet(allowed, view, all_metrics=TABLE_FORMATS[extension].is_data)
        content = TABLE_FORMATS[extension].write(sheet)
    return hand_out(request, allowed, content, f"{sheet.stem}.{extension}")


def board_chart(request: HttpRequest, phase_id: int, chart: str, extension: str) -> FileResponse:
    allowed, view = _load_view(request, phase_id, _chart_query(request.GET.dict(), chart))
    if extension not in FIGURE_FORMATS or chart not in charts_of(view.board, is_slice=bool(view.slice_key)):
        raise Http404
    sheet = board_sheet(allowed, view)
    content = chart_file(allowed, view.board, sheet, chart, extension)
    return hand_out(request, allowed, content, f"{sheet.stem}-{chart}.{extension}")


def board_downloads(allowed: Access, view: View) -> list[tuple[str, Links]]:
    """Returns groups of links to the board as its page shows it."""
    query = view.query | ({"view": "organizer"} if allowed.sees_all else {})

    def url(route: str, wanted: dict[str, str], *parts: str) -> str:
        return reverse(route, args=[allowed.phase.pk, *parts]) + (f"?{urlencode(wanted)}" if wanted else "")

    groups = [(_("Table"), [(each.label, url("board_export", query, name)) for name, each in TABLE_FORMATS.items()])]
    for chart, title in charts_of(view.board, is_slice=bool(view.slice_key)).items():
        wanted = _chart_query(query, chart)
        groups.append((title, [(each.upper(), url("board_chart", wanted, chart, each)) for each in FIGURE_FORMATS]))
    return groups


def _chart_query(query: dict[str, str], chart: str) -> dict[str, str]:
    """Leaves out what makes no difference to the chart. It is of the ranking metric, and so in its order."""
    unused = {"sort": True, "slice": query.get("slice") == ALL_METRICS, "by": chart != "heat"}
    return {name: value for name, value in query.items() if not unused.get(name)}


def overview_export(request: HttpRequest, slug: str, table: str, extension: str) -> FileResponse:
    challenge = load_challenge(request.user, slug)
    with untranslated():
        overviews = scored_tables(request.user, challenge) + published_tables(challenge)
        tables = {each.slug: each for each in overviews if each.columns}
        if extension not in TABLE_FORMATS or table not in tables:
            raise Http404
        sheet = overview_sheet(request.user, challenge, tables[table])
        return attachment(TABLE_FORMATS[extension].write(sheet), f"{sheet.stem}.{extension}")


def challenge_citation(request: HttpRequest, slug: str) -> FileResponse:
    return attachment(challenge_entry(load_challenge(request.user, slug), origin_of(request)).encode(), f"{slug}.bib")


def board_citation(request: HttpRequest, phase_id: int) -> FileResponse:
    phase = load_board_access(request, phase_id).phase
    if not phase.is_final:
        raise Http404
    name = f"{phase.challenge.slug}-{phase.file_stem}.bib"
    return attachment(board_entry(phase, origin_of(request)).encode(), name)


def _load_view(request: HttpRequest, phase_id: int, query: dict[str, str]) -> tuple[Access, View]:
    allowed = load_board_access(request, phase_id)
    view = view_of(current_board(allowed), query)
    if view.slice != query.get("slice", ""):
        raise Http404  # A script would otherwise take the whole board for the slice that it named.
    return allowed, view


def hand_out(request: HttpRequest, allowed: Access, content: bytes, name: str) -> FileResponse:
    """An organizer's file is named as such, so that it is not passed on by mistake."""
    if allowed.sees_all:
        name = f"organizers-only-{name}"
        audit(request.user, allowed.phase.challenge, Message("Downloaded {name}.", name=name))
    return attachment(content, name)


urlpatterns = [
    path("challenges/<slug:slug>/citation.bib", challenge_citation, name="challenge_citation"),
    path("phases/<int:phase_id>/citation.bib", board_citation, name="board_citation"),
    path("phases/<int:phase_id>/leaderboard.<slug:extension>", board_export, name="board_export"),
    path("phases/<int:phase_id>/charts/<slug:chart>.<slug:extension>", board_chart, name="board_chart"),
    path("challenges/<slug:slug>/results/<slug:table>.<slug:extension>", overview_export, name="overview_export"),
]
