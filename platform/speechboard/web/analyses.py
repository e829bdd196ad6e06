"""The page that sets several systems side by side, and its files."""

from contextlib import nullcontext

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import urlencode

from speechboard.display.sheets import untranslated
from speechboard.http.downloads import attachment
from speechboard.http.loading import load_board_access
from speechboard.results.boards.analyses import Selection, analyze, file_of, first_systems
from speechboard.results.visibility import Access
from speechboard.web.exports import hand_out
from speechboard_scoring.printing.analysis import MAX_SYSTEMS
from speechboard_scoring.printing.figures import FIGURE_FORMATS

_TABLE_FORMATS = ("csv", "tex")


def analysis(request: HttpRequest, phase_id: int) -> HttpResponse:
    allowed = _load(request, phase_id)
    if "system" not in request.GET and (systems := first_systems(allowed)):
        # The board changes, so the address that a reader may save names the systems.
        named = request.GET.copy()
        named.setlist("system", list(map(str, systems)))
        return redirect(f"{request.path}?{named.urlencode()}")
    choice = _chosen(request, allowed)
    query = [*(("system", str(pk)) for pk in choice.systems), ("metric", choice.metric.key)]
    if allowed.sees_all:
        query.append(("view", "organizer"))
    context = {
        "challenge": allowed.phase.challenge,
        "phase": allowed.phase,
        "access": allowed,
        "choice": choice,
        "query": urlencode(query),
        "subset": allowed.subset(allowed.phase.active_setup),
        "most_systems": MAX_SYSTEMS,
        "figure_formats": FIGURE_FORMATS,
    }
    return render(request, "boards/analysis.html", context)


def analysis_file(request: HttpRequest, phase_id: int, name: str, extension: str) -> FileResponse:
    with nullcontext() if extension in FIGURE_FORMATS else untranslated():
        allowed, content = _make(request, phase_id, name, extension)
    return hand_out(request, allowed, content, f"{allowed.phase.file_stem}-{name}.{extension}")


def analysis_picture(request: HttpRequest, phase_id: int, name: str) -> FileResponse:
    """The page embeds this, so it is not logged as a download."""
    return attachment(_make(request, phase_id, name, "svg")[1], f"{name}.svg")


def _load(request: HttpRequest, phase_id: int) -> Access:
    allowed = load_board_access(request, phase_id)
    if not allowed.phase.task.scorer.has_analysis:
        raise Http404
    return allowed


def _chosen(request: HttpRequest, allowed: Access) -> Selection:
    return analyze(allowed, request.GET.getlist("system"), request.GET.get("metric", ""))


def _make(request: HttpRequest, phase_id: int, name: str, extension: str) -> tuple[Access, bytes]:
    allowed = _load(request, phase_id)
    # What can be refused without the analysis is refused before it is computed.
    if not (extension in _TABLE_FORMATS or (extension in FIGURE_FORMATS and allowed.sees_items)):
        raise Http404
    if (content := file_of(allowed, _chosen(request, allowed), f"{name}.{extension}")) is None:
        raise Http404
    return allowed, content


urlpatterns = [
    path("phases/<int:phase_id>/analysis/", analysis, name="analysis"),
    path("phases/<int:phase_id>/analysis/<slug:name>.<slug:extension>", analysis_file, name="analysis_file"),
    path("phases/<int:phase_id>/analysis/<slug:name>/picture", analysis_picture, name="analysis_picture"),
]
