"""An upload that meets an outage of the database or the storage is held until that ends, and keeps its time."""

import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from speechboard.core.database import pause_for_database
from speechboard.http.arrival import upload_body
from speechboard.submissions.uploads.arrivals import LONGEST_HOLD
from speechboard.web.outages import OUTAGE

STORAGE_PAUSE_SECONDS = 3  # each try hashes the file again, and an overloaded S3 asks for fewer requests


def hold_through_outage(request: HttpRequest, respond: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    """Running it again is safe: one file with one time of receipt is one submission, and a piece names its offset."""
    response, body = respond(request), upload_body(request)
    while body and (outage := request.META.pop(OUTAGE, None)):
        if body.is_read and request.resolver_match and request.resolver_match.url_name == "tus_upload":
            break  # the piece is in its part, and the sweeper hands in a part that is whole
        if body.ended_at and timezone.now() - body.ended_at > LONGEST_HOLD:
            break
        pause_for_database()
        if outage == "storage":
            time.sleep(STORAGE_PAUSE_SECONDS)
        response = respond(request)
    return response
