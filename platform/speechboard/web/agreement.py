"""The table of how well a board's automatic metrics agree with its ratings."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from speechboard.http.loading import load_board_access
from speechboard.results.boards.caching import current_board
from speechboard.results.ratings.agreement import Agreement, agreement_csv, agreements
from speechboard.results.visibility import Access
from speechboard.web.exports import hand_out


def agreement(request: HttpRequest, phase_id: int) -> HttpResponse:
    allowed, lines = _load(request, phase_id)
    metrics = {each.key: each for line in lines for each in (line.scale, line.metric)}
    context = {"challenge": allowed.phase.challenge, "phase": allowed.phase, "access": allowed, "lines": lines}
    return render(request, "boards/agreement.html", context | {"metrics": metrics.values()})


def agreement_export(request: HttpRequest, phase_id: int) -> FileResponse:
    allowed, lines = _load(request, phase_id)
    return hand_out(request, allowed, agreement_csv(lines), f"{allowed.phase.file_stem}-agreement.csv")


def _load(request: HttpRequest, phase_id: int) -> tuple[Access, list[Agreement]]:
    allowed = load_board_access(request, phase_id)
    board = current_board(allowed)
    if not board.has_ratings:
        raise Http404
    return allowed, agreements(allowed, board)


urlpatterns = [
    path("phases/<int:phase_id>/agreement/", agreement, name="agreement"),
    path("phases/<int:phase_id>/agreement.csv", agreement_export, name="agreement_export"),
]
