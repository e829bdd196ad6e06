"""A submission's report, the page of one of its items, and their clips."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import pandas as pd
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from speechboard.display.reports import item_template, items, page_of, report_context, report_templates
from speechboard.display.rows import columns_of
from speechboard.http.loading import load_submission
from speechboard.http.ranges import asked_range
from speechboard.results.reports.report import computable, item_data, whole_report, why_no_report
from speechboard.results.visibility import Access
from speechboard.submissions.evaluations.details import Detail
from speechboard.submissions.models import Submission
from speechboard.web.outages import outage_response
from speechboard.web.requests import SignedInRequest
from speechboard_scoring.audio.spectrogram import spectrogram_jpeg
from speechboard_scoring.messages.sizes import format_size

MAX_ITEM_BYTES = 8 << 20
AUDIO_CACHE_SECONDS = 600


def _report_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A report is made by today's scorer, which may be unable to read what an earlier one stored."""

    @wraps(view)
    def wrapper(request: SignedInRequest, submission_id: int, **route: int) -> HttpResponse:
        found, allowed = load_submission(request.user, submission_id)
        try:
            return view(request, found, allowed, **route)
        except Exception as error:
            if later := outage_response(request, error):
                return later
            if isinstance(error, Http404) or found.evaluation.setup.is_current:
                raise
            return _no_report(request, found, allowed, _("The scorer has changed, and cannot show this report."))

    return login_required(never_cache(wrapper))


@_report_view
def report(request: SignedInRequest, found: Submission, allowed: Access) -> HttpResponse:
    if not allowed.has_report(found.evaluation):
        return _no_report(request, found, allowed, why_no_report(allowed, found.evaluation))
    context, setup = _context(found, allowed), found.evaluation.setup
    task, columns = found.phase.task.scorer, computable(setup, context["columns"])
    columns = [column for column in columns if not column.is_total]  # No part of the test set has a total.
    whole = whole_report(allowed, found.evaluation, columns)
    context |= report_context(task, whole, columns, setup.slice_titles, request.GET)
    return render(request, report_templates(task), context)


@_report_view
def report_item(request: SignedInRequest, found: Submission, allowed: Access, item: int) -> HttpResponse:
    task, setup = found.phase.task.scorer, found.evaluation.setup
    if not task.has_item_report:
        raise Http404
    row, sides = _visible_item(found, allowed, item)
    context = _context(found, allowed)
    context["columns"] = computable(setup, context["columns"])
    (context["item"],) = items(row, context["columns"])
    if any(side and side.size > MAX_ITEM_BYTES for side in sides.values()):
        too_large = _("This item is too large to show: it holds over {size}.")
        context["why_none"] = too_large.format(size=format_size(MAX_ITEM_BYTES))
        return render(request, "reports/parts/none.html", context)
    data = item_data(allowed, found.evaluation, context["item"], sides["reference"], sides["answer"])
    context |= {"data": data, "page_of_rows": page_of(data.get("rows", []), request.GET.get("page"))}
    return render(request, item_template(task), context)


@login_required
def report_audio(request: SignedInRequest, submission_id: int, item: int, side: str) -> HttpResponse:
    response = _audio_response(_visible_clip(request, submission_id, item, side), request.headers.get("Range", ""))
    response["Accept-Ranges"] = "bytes"
    return _kept_briefly(response)


@login_required
def report_spectrogram(request: SignedInRequest, submission_id: int, item: int, side: str) -> HttpResponse:
    picture = spectrogram_jpeg(_visible_clip(request, submission_id, item, side).read())
    return _kept_briefly(HttpResponse(picture, content_type="image/jpeg"))


def _visible_clip(request: SignedInRequest, submission_id: int, item: int, side: str) -> Detail:
    found, allowed = load_submission(request.user, submission_id)
    if not (found.phase.task.scorer.details_are_audio and (clip := _visible_item(found, allowed, item)[1][side])):
        raise Http404
    return clip


def _kept_briefly(response: HttpResponse) -> HttpResponse:
    response["X-Content-Type-Options"] = "nosniff"
    response["Cache-Control"] = f"private, max-age={AUDIO_CACHE_SECONDS}"
    return response


def _no_report(request: SignedInRequest, found: Submission, allowed: Access, reason: str) -> HttpResponse:
    return render(request, "reports/parts/none.html", _context(found, allowed) | {"why_none": reason})


def _context(found: Submission, allowed: Access) -> dict[str, Any]:
    metrics = allowed.metrics(found.evaluation)
    return {
        "challenge": found.phase.challenge,
        "phase": found.phase,
        "submission": found,
        "subset": allowed.subset(found.evaluation.setup),
        "metrics": metrics,
        "columns": columns_of(found.evaluation.setup.metrics, [metrics]),
    }


def _visible_item(found: Submission, allowed: Access, item: int) -> tuple[pd.DataFrame, dict[str, Detail | None]]:
    visible = allowed.item(found.evaluation, item)
    if visible is None:
        raise Http404
    return visible


def _audio_response(clip: Detail, header: str) -> HttpResponse:
    wanted = asked_range(header, clip.size)
    if wanted is None:
        return HttpResponse(clip.read(), content_type="audio/flac")
    if not wanted:
        return HttpResponse(status=416, content_type="audio/flac", headers={"Content-Range": f"bytes */{clip.size}"})
    headers = {"Content-Range": f"bytes {wanted[0]}-{wanted[-1]}/{clip.size}"}
    return HttpResponse(clip.read(wanted.start, len(wanted)), status=206, content_type="audio/flac", headers=headers)


_REPORT = "submissions/<int:submission_id>/report/"

urlpatterns = [
    path(_REPORT, report, name="report"),
    path(f"{_REPORT}<int:item>/", report_item, name="report_item"),
    path(f"{_REPORT}<int:item>/reference.flac", report_audio, {"side": "reference"}, name="reference_audio"),
    path(f"{_REPORT}<int:item>/answer.flac", report_audio, {"side": "answer"}, name="answer_audio"),
    path(f"{_REPORT}<int:item>/reference.jpg", report_spectrogram, {"side": "reference"}, name="reference_spectrogram"),
    path(f"{_REPORT}<int:item>/answer.jpg", report_spectrogram, {"side": "answer"}, name="answer_spectrogram"),
]
