"""What a request gets while the database, the storage or the disk is out."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _
from django.views import defaults

from speechboard.core.database import is_database_outage
from speechboard.core.errors import DiskFull
from speechboard.core.storage import is_disk_full, is_outage

DATABASE_IS_OUT = "speechboard.database_is_out"


def outage_response(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """None if the error is no outage."""
    status = 503
    if is_database_outage(error):
        request.META[DATABASE_IS_OUT] = True
        detail, seconds = _("The site cannot use its database just now. Try again in a few seconds."), 5
    elif error and is_outage(error):
        detail, seconds = _("The file storage cannot be reached. Try again in a minute."), 30
    elif error and is_disk_full(error):
        detail, seconds, status = str(DiskFull()), 60, DiskFull.status
    else:
        return None
    headers = {"Retry-After": str(seconds), "Cache-Control": "no-store"}
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    # Without the request, since to know who is signed in takes the database.
    return HttpResponse(render_to_string("503.html", {"detail": detail}), status=status, headers=headers)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's last resort, which also gets what middleware raises."""
    language = getattr(request, "LANGUAGE_CODE", None) or translation.get_language_from_request(request)
    with translation.override(language):
        return outage_response(request, sys.exception()) or defaults.server_error(request)
