"""What every request passes: limits on bodies, and the content security policy."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from speechboard.core.database import release_connection
from speechboard.core.errors import LengthRequired, NotAllowed, Refused, TooLarge
from speechboard.core.storage import require_space
from speechboard.http.arrival import note_last_byte
from speechboard.submissions.uploads import TOO_LARGE
from speechboard.web.held_uploads import hold_through_outage
from speechboard.web.outages import outage_response
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

Handler = Callable[[HttpRequest], HttpResponse]

FORM_BYTES = 1 << 20
SILENCE_SECONDS = 120
PARTING_SECONDS = 0.3

POLICY = (
    "default-src 'self'; img-src 'self' data: https:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class BodyLimits:
    """Decided before a body is read, so that gigabytes are not received only to be thrown away.

    A sender holds a thread for as long as it takes. Senders get only so many, and the rest serve pages.
    """

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response
        self._senders = threading.BoundedSemaphore(settings.UPLOAD_THREADS)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        text = request.META.get("CONTENT_LENGTH") or ""
        length = int(text[:20]) if text.isascii() and text.isdecimal() else 0
        if not length and "HTTP_TRANSFER_ENCODING" not in request.META:
            return self._get_response(request)
        with _watching_sender(request):
            if not length and request.META["wsgi.input"].read(1):  # which Django would take for an empty body
                return _refusal(LengthRequired())
            return self._with_body(request, length)

    def _with_body(self, request: HttpRequest, length: int) -> HttpResponse:
        if not length or (request.content_type == "application/x-www-form-urlencoded" and length <= FORM_BYTES):
            return self._get_response(request)
        try:
            _admit(request, length)
        except Refused as refusal:
            return _refusal(refusal)
        if not self._senders.acquire(blocking=False):
            detail = _("Too many uploads are arriving at once. Try again in a few seconds.")
            return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "5"})
        try:
            return hold_through_outage(request, self._get_response)
        finally:
            self._senders.release()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return outage_response(request, error)


class UploadToDisk(TemporaryFileUploadHandler):
    def handle_raw_input(self, *args: Any, **kwargs: Any) -> None:
        release_connection()

    def upload_complete(self) -> None:
        assert self.request
        note_last_byte(self.request)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # Swagger UI styles its elements inline. Its page holds no user's text.
        is_swagger = request.path == "/api/v1/docs"
        policy = f"{POLICY}; style-src 'self' 'unsafe-inline'" if is_swagger else POLICY
        response.headers.setdefault("Content-Security-Policy", policy)
        return response

    return middleware


@contextmanager
def _watching_sender(request: HttpRequest) -> Iterator[None]:
    """Gives up on a silent sender, and hangs up on one that is refused while still sending.

    Otherwise gunicorn waits seconds for the rest of each refused body, in the thread that serves all connections.
    """
    sender: socket.socket | None = request.META.get("gunicorn.socket")
    if sender is None:
        yield
        return
    sender.settimeout(SILENCE_SECONDS)
    yield
    sender.settimeout(PARTING_SECONDS)
    deadline, is_drained = time.monotonic() + PARTING_SECONDS, False
    with suppress(OSError):
        while not is_drained and time.monotonic() < deadline:
            is_drained = not request.META["wsgi.input"].read(4096)
    with suppress(OSError):
        sender.settimeout(SILENCE_SECONDS)
        if not is_drained:
            sender.shutdown(socket.SHUT_RD)


def _admit(request: HttpRequest, length: int) -> None:
    if length > MAX_UPLOAD_BYTES + FORM_BYTES:
        raise TooLarge(TOO_LARGE)
    # The API checks a token before it reads a body; the pages' CSRF check would read the body first.
    with suppress(OperationalError):  # the upload is then held until the database can say
        if length > FORM_BYTES and not request.path.startswith("/api/") and not request.user.is_authenticated:
            raise NotAllowed(_("Sign in, then upload the file again."))
    require_space(length)


def _refusal(refusal: Refused) -> HttpResponse:
    return JsonResponse({"detail": str(refusal)}, status=refusal.status)
