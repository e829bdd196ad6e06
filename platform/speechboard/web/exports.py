"""Tables and charts as files."""

from django.http import FileResponse, Http404, HttpRequest
from django.urls import path

from speechboard.challenges.audit import audit
from speechboard.http.downloads import attachment
from speechboard.http.loading import load_challenge, load_phase
from speechboard.results.boards.board import Board
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.overview import published_tables, scored_tables
from speechboard.results.charts.files import chart_file, charts_of
from speechboard.results.exports import TABLE_FORMATS
from speechboard.results.exports.sheets import Sheet, board_sheet, overview_sheet
from speechboard.results.visibility import Access, access
from speechboard_scoring.printing.figures import FIGURE_FORMATS


def board_export(request: HttpRequest, phase_id: int, extension: str) -> FileResponse:
    if extension not in TABLE_FORMATS:
        raise Http404
    allowed, _, sheet = _load_board(request, phase_id)
    return hand_out(request, allowed, TABLE_FORMATS[extension].write(sheet), f"{sheet.stem}.{extension}")


def board_chart(request: HttpRequest, phase_id: int, chart: str, extension: str) -> FileResponse:
    allowed, board, sheet = _load_board(request, phase_id)
    if extension not in FIGURE_FORMATS or chart not in charts_of(board, is_slice=sheet.slice is not None):
        raise Http404
    content = chart_file(allowed, board, sheet, chart, extension)
    return hand_out(request, allowed, content, f"{sheet.stem}-{chart}.{extension}")


def overview_export(request: HttpRequest, slug: str, table: str, extension: str) -> FileResponse:
    challenge = load_challenge(request.user, slug)
    tables = {each.slug: each for each in scored_tables(request.user, challenge) + published_tables(challenge)}
    if extension not in TABLE_FORMATS or table not in tables:
        raise Http404
    sheet = overview_sheet(request.user, challenge, tables[table])
    return attachment(TABLE_FORMATS[extension].write(sheet), f"{sheet.stem}.{extension}")


def asks_as_organizer(request: HttpRequest) -> bool:
    return request.GET.get("view") == "organizer"


def _load_board(request: HttpRequest, phase_id: int) -> tuple[Access, Board, Sheet]:
    allowed = access(request.user, load_phase(request.user, phase_id), as_public=not asks_as_organizer(request))
    board, value = current_board(allowed), request.GET.get("slice", "")
    if value in board.slice_values:
        board = board.of_slice(value)
        return allowed, board, board_sheet(allowed, board, value)
    if value not in ("", "all"):
        raise Http404
    return allowed, board, board_sheet(allowed, board)


def hand_out(request: HttpRequest, allowed: Access, content: bytes, name: str) -> FileResponse:
    """An organizer's file is named as such, so that it is not passed on by mistake."""
    if allowed.is_organizer and asks_as_organizer(request):
        name = f"organizers-only-{name}"
        audit(request.user, allowed.phase.challenge, f"Downloaded {name}.")
    return attachment(content, name)


urlpatterns = [
    path("phases/<int:phase_id>/leaderboard.<slug:extension>", board_export, name="board_export"),
    path("phases/<int:phase_id>/charts/<slug:chart>.<slug:extension>", board_chart, name="board_chart"),
    path("challenges/<slug:slug>/results/<slug:table>.<slug:extension>", overview_export, name="overview_export"),
]
