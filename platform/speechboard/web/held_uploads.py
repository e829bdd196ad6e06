"""An upload that meets an outage of the database or the storage is held until that ends, and keeps its time."""

import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from speechboard.core.database import pause_for_database
from speechboard.http.arrival import UploadBody
from speechboard.submissions.uploads.arrivals import MAX_HOLD
from speechboard.web.outages import OUTAGE

STORAGE_PAUSE_SECONDS = 3  # Each try hashes the file again, and an overloaded S3 asks for fewer requests.


def retry_through_outage(
    request: HttpRequest, body: UploadBody, respond: Callable[[HttpRequest], HttpResponse]
) -> HttpResponse:
    """Calls the view again, and not only its use case, since the check of the sender needs the database too.

    That is safe: one file with one time of receipt is one submission, and a piece of a tus upload names its offset.
    """
    response = respond(request)
    while outage := request.META.pop(OUTAGE, None):
        if body.tell() and request.resolver_match and request.resolver_match.url_name == "tus_upload":
            break  # The piece is in its part, and the sweeper submits a part that is whole.
        if body.ended_at and timezone.now() - body.ended_at > MAX_HOLD:
            break
        pause_for_database()
        if outage == "storage":
            time.sleep(STORAGE_PAUSE_SECONDS)
        response = respond(request)
    return response
