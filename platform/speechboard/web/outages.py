"""What a request gets while the database, the storage or the disk is out, or the site is too busy for it."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _
from django.views import defaults

from speechboard.core.database import is_database_outage, release_connection
from speechboard.core.errors import Busy, DiskFull
from speechboard.core.storage import is_disk_full, is_outage

OUTAGE = "speechboard.outage"
BUSY_SECONDS = 5


def outage_response(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Returns None if the error is no outage."""
    if isinstance(error, Busy):
        return busy_response(request)
    if is_database_outage(error):
        request.META[OUTAGE] = "database"
        release_connection()  # A connection that was opened read-only stays so.
        return _try_later(request, _("The site cannot use its database just now. Try again in a few seconds."), 5)
    if error and is_outage(error):
        request.META[OUTAGE] = "storage"
        return _try_later(request, _("The file storage cannot be reached. Try again in a minute."), 30)
    if error and is_disk_full(error):
        return _try_later(request, str(DiskFull()), 60, DiskFull.status)
    return None


def busy_response(request: HttpRequest) -> HttpResponse:
    detail = _("The site is busy with other pages. Try again in a few seconds. Uploads do not wait for pages.")
    reloads = request.method == "GET"
    response = _try_later(request, detail, BUSY_SECONDS, is_busy=True, reloads=reloads)
    if reloads:
        response["Refresh"] = str(BUSY_SECONDS)
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this as its last resort, and so for what a middleware raises."""
    language = getattr(request, "LANGUAGE_CODE", None) or translation.get_language_from_request(request)
    with translation.override(language):
        return outage_response(request, sys.exception()) or defaults.server_error(request)


def _try_later(request: HttpRequest, detail: str, seconds: int, status: int = 503, **context: bool) -> HttpResponse:
    headers = {"Retry-After": str(seconds), "Cache-Control": "no-store"}
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    # The template gets no request, since it would ask the database who is signed in.
    return HttpResponse(render_to_string("503.html", {"detail": detail, **context}), status=status, headers=headers)
