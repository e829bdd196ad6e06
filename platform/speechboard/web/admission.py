"""Which requests a web process takes on. Uploads have threads of their own, and nothing here asks the database."""

import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.signals import request_finished, request_started
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils import translation
from django.utils.translation import gettext as _

from speechboard.core.capacity import page_slot
from speechboard.core.errors import Busy, LengthRequired, Refused, TooLarge
from speechboard.core.storage import require_space
from speechboard.http.arrival import LINGER_SECONDS, UploadBody, upload_body
from speechboard.http.refusals import refusal_response, retry_response
from speechboard.submissions.uploads.arrivals import ANY_PHASE
from speechboard.submissions.uploads.submitting import TOO_LARGE
from speechboard.web.middleware import FORM_BYTES, Handler, content_length
from speechboard.web.outages import busy_response
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

_UPLOAD_ROUTES = ("upload", "attach", "score_submission", "api:upload", "api:attachment")
_TUS = "/api/v1/uploads"
_PROBES = ("/livez", "/healthz")

_upload_threads = threading.BoundedSemaphore(settings.UPLOAD_THREADS)
_other_threads: set[int] = set()  # These serve a page or a download, until its last byte is sent.


@receiver(request_started)
def _wrap_upload_body(environ: dict[str, Any], **signal: object) -> None:
    """Django takes the body's stream from `environ` before any middleware runs."""
    if (length := content_length(environ)) and _is_upload(environ):
        environ["wsgi.input"] = UploadBody(environ, length, _target(environ["PATH_INFO"]))


def _target(path: str) -> str:
    """An upload holds up only its own phase's reveal, where its address tells which that is."""
    with suppress(Resolver404):
        named = resolve(path).kwargs
        return named["upload_id"].hex if "upload_id" in named else str(named.get("phase_id", ANY_PHASE))
    return ANY_PHASE


@receiver(request_finished)
def _free_thread(**signal: object) -> None:
    _other_threads.discard(threading.get_ident())


def admission(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        length, is_upload = content_length(request.META), _is_upload(request.META)
        has_body = bool(length) or "HTTP_TRANSFER_ENCODING" in request.META
        with _watching_sender(request) if has_body else nullcontext():
            if has_body and (refusal := _refuse_body(request, length, is_upload)):
                return refusal
            return (_take_upload if is_upload else _take_page)(request, get_response)

    return middleware


def _is_upload(environ: Mapping[str, Any]) -> bool:
    if environ["REQUEST_METHOD"] == "POST":
        with suppress(Resolver404):
            if resolve(environ["PATH_INFO"]).view_name in _UPLOAD_ROUTES:
                return True
    return environ["PATH_INFO"].startswith(_TUS)


def _refuse_body(request: HttpRequest, length: int, is_upload: bool) -> HttpResponse | None:
    """Decides before the body is read, so that gigabytes are not received only to be thrown away."""
    with _in_browser_language(request):
        try:
            # Django would take a body of unstated length for an empty one.
            if not length and request.META["wsgi.input"].read(1):
                raise LengthRequired
            if length > MAX_UPLOAD_BYTES + FORM_BYTES:
                raise TooLarge(TOO_LARGE)
            if length > FORM_BYTES and request.path_info.startswith("/api/") and not is_upload:
                raise TooLarge(_("This route takes no file."))
            if length > FORM_BYTES or request.content_type != "application/x-www-form-urlencoded":
                require_space(2 * length if is_upload else length)  # `UploadBody` holds a second copy.
        except Refused as refusal:
            return refusal_response(refusal)
    return None


def _take_upload(request: HttpRequest, get_response: Handler) -> HttpResponse:
    if not _upload_threads.acquire(blocking=False):
        with _in_browser_language(request):
            return retry_response(_("Too many uploads are arriving at once. Try again in a few seconds."), 5)
    try:
        with body.receiving() if (body := upload_body(request)) else nullcontext():
            return get_response(request)
    finally:
        _upload_threads.release()


def _take_page(request: HttpRequest, get_response: Handler) -> HttpResponse:
    # Downloads have a limit of their own, so they always leave PAGE_THREADS.
    _other_threads.add(threading.get_ident())
    try:
        if len(_other_threads) > settings.PAGE_THREADS + settings.DOWNLOAD_THREADS and request.path_info != "/livez":
            raise Busy
        with nullcontext() if request.path_info in _PROBES else page_slot():
            return get_response(request)
    except Busy:
        with _in_browser_language(request):
            return busy_response(request)


@contextmanager
def _watching_sender(request: HttpRequest) -> Iterator[None]:
    """Gives up on a silent sender, and hangs up on one that is refused while still sending.

    Otherwise gunicorn waits seconds for the rest of each refused body, in the thread that serves all connections.
    """
    sender: socket.socket | None = request.META.get("gunicorn.socket")
    if sender is None:
        yield
        return
    sender.settimeout(settings.SILENCE_SECONDS)
    yield
    sender.settimeout(LINGER_SECONDS)
    stream = body.source if (body := upload_body(request)) else request.META["wsgi.input"]
    deadline, is_drained = time.monotonic() + LINGER_SECONDS, False
    with suppress(OSError):
        while not is_drained and time.monotonic() < deadline:
            is_drained = not stream.read(4096)
    with suppress(OSError):
        sender.settimeout(settings.SILENCE_SECONDS)
        if not is_drained:
            sender.shutdown(socket.SHUT_RD)


def _in_browser_language(request: HttpRequest) -> translation.override:
    """The account's language would take the database."""
    return translation.override(translation.get_language_from_request(request))
