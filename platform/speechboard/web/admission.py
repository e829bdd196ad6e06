"""Which requests a web process takes on. Uploads have threads of their own, and nothing here asks the database."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.conf import settings
from django.core.signals import request_finished
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import Resolver404, resolve
from django.utils import translation
from django.utils.translation import gettext as _

from speechboard.core.capacity import page_slot
from speechboard.core.errors import Busy, LengthRequired, Refused, TooLarge
from speechboard.core.storage import require_space
from speechboard.http.arrival import PARTING_SECONDS, receiving
from speechboard.submissions.uploads.submitting import TOO_LARGE
from speechboard.web.middleware import FORM_BYTES, Handler, content_length, refusal_response
from speechboard.web.outages import busy_response
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

SILENCE_SECONDS = 120

_UPLOAD_ROUTES = ("upload", "attach", "score_submission", "api:upload", "api:attachment")
_TUS = "/api/v1/uploads"
_PROBES = ("/livez", "/healthz")

_senders = threading.BoundedSemaphore(settings.UPLOAD_THREADS)
_other_threads: set[int] = set()  # those with a page or a download, until its last byte is sent


def admission(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = content_length(request)
        has_body = bool(length) or "HTTP_TRANSFER_ENCODING" in request.META
        with _watching_sender(request) if has_body else nullcontext():
            is_upload = _is_upload(request)
            if has_body and (refusal := _refuse_body(request, length, is_upload)):
                return refusal
            return (_take_upload if is_upload else _take_page)(request, get_response)

    return middleware


def _is_upload(request: HttpRequest) -> bool:
    if request.method == "POST":
        with suppress(Resolver404):
            if resolve(request.path_info).view_name in _UPLOAD_ROUTES:
                return True
    return request.path_info.startswith(_TUS)


def _refuse_body(request: HttpRequest, length: int, is_upload: bool) -> HttpResponse | None:
    """Decided before a body is read, so that gigabytes are not received only to be thrown away."""
    with translation.override(translation.get_language_from_request(request)):
        try:
            # Django would take a body of unstated length for an empty one.
            if not length and request.META["wsgi.input"].read(1):
                raise LengthRequired
            if length > MAX_UPLOAD_BYTES + FORM_BYTES:
                raise TooLarge(TOO_LARGE)
            if length > FORM_BYTES and request.path_info.startswith("/api/") and not is_upload:
                raise TooLarge(_("This route takes no file."))
            if length > FORM_BYTES or request.content_type != "application/x-www-form-urlencoded":
                require_space(2 * length if is_upload else length)  # an upload lies in a copy of the body first
        except Refused as refusal:
            return refusal_response(refusal)
    return None


def _take_upload(request: HttpRequest, get_response: Handler) -> HttpResponse:
    if not _senders.acquire(blocking=False):
        with translation.override(translation.get_language_from_request(request)):
            detail = _("Too many uploads are arriving at once. Try again in a few seconds.")
        return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "5"})
    try:
        with receiving(request, length) if (length := content_length(request)) else nullcontext():
            return get_response(request)
    finally:
        _senders.release()


def _take_page(request: HttpRequest, get_response: Handler) -> HttpResponse:
    # Downloads have a limit of their own, so they always leave PAGE_THREADS.
    _other_threads.add(threading.get_ident())
    try:
        if len(_other_threads) > settings.PAGE_THREADS + settings.DOWNLOAD_THREADS and request.path_info != "/livez":
            raise Busy
        with nullcontext() if request.path_info in _PROBES else page_slot():
            return get_response(request)
    except Busy:
        with translation.override(translation.get_language_from_request(request)):
            return busy_response(request)


@receiver(request_finished)
def _free_thread(**signal: object) -> None:
    _other_threads.discard(threading.get_ident())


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
