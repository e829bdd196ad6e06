"""An upload that meets an outage of the database is held until that ends, and keeps the time of its last byte."""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import BinaryIO

from django.conf import settings
from django.http import HttpRequest, HttpResponse, UnreadablePostError

from speechboard.core.database import pause_for_database
from speechboard.http.arrival import last_byte_of, note_last_byte
from speechboard.submissions.arrivals import LONGEST_HOLD, holding
from speechboard.web.outages import DATABASE_IS_OUT

_ROUTES = ("upload", "tus_upload")


def hold_through_outage(request: HttpRequest, respond: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    """Running it again is safe: one file with one time of receipt is one submission, and a piece names its offset."""
    response = respond(request)
    if not (_met_outage(request) and request.resolver_match and request.resolver_match.url_name in _ROUTES):
        return response
    with ExitStack() as stack, suppress(UnreadablePostError):
        if request.content_type == "multipart/form-data":
            _ = request.FILES  # which takes them to disk
        elif not request._read_started:  # type: ignore[attr-defined]
            _spool(request, stack.enter_context(tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)))
        else:
            return response  # the piece is in its part, and the sweeper hands in a part that is whole
        stack.enter_context(holding(last_byte_of(request)))
        deadline = time.monotonic() + LONGEST_HOLD.total_seconds()
        while time.monotonic() < deadline:
            pause_for_database()
            response = respond(request)
            if not _met_outage(request):
                break
    return response


def _met_outage(request: HttpRequest) -> bool:
    return request.META.pop(DATABASE_IS_OUT, False)


def _spool(request: HttpRequest, file: BinaryIO) -> None:
    shutil.copyfileobj(request, file)
    note_last_byte(request)
    file.seek(0)
    request._stream = file
