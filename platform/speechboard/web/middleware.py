"""What every request passes: the reading of its body, the keeping of its messages, and the content security policy."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from django.contrib.messages import get_messages
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.utils.translation import gettext as _

from speechboard.core.capacity import outside_page_slot
from speechboard.core.database import release_connection
from speechboard.core.errors import NotAllowed
from speechboard.http.arrival import upload_body
from speechboard.http.refusals import refusal_response
from speechboard.web.held_uploads import retry_through_outage
from speechboard.web.outages import outage_response

Handler = Callable[[HttpRequest], HttpResponse]

FORM_BYTES = 1 << 20

POLICY = (
    "default-src 'self'; img-src 'self' data: https:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class BodyReader:
    """A sender may take as long as it likes, so a body is read while the request holds nothing that others need."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not (length := content_length(request.META)):
            return self._get_response(request)
        upload = upload_body(request)
        # The API checks a token before it reads an upload. The pages' CSRF check would read the body first.
        if not (upload and request.path_info.startswith("/api/")):
            with suppress(OperationalError):  # An upload is then held until the database is back.
                if length > FORM_BYTES and not request.user.is_authenticated:
                    return refusal_response(NotAllowed(_("Sign in, then upload the file again.")))
            try:
                with outside_page_slot():
                    getattr(request, "POST" if request.content_type == "multipart/form-data" else "body")
            except UnreadablePostError as error:
                return outage_response(request, error) or HttpResponse(status=400)
        return retry_through_outage(request, upload, self._get_response) if upload else self._get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if (response := outage_response(request, error)) is None and isinstance(error, UnreadablePostError):
            return HttpResponse(status=400)  # The sender has gone.
        return response


class UploadToDisk(TemporaryFileUploadHandler):
    """Gives up the database connection before a slow body is read."""

    def handle_raw_input(self, *args: Any, **kwargs: Any) -> None:
        release_connection()


def polls_keep_messages(get_response: Handler) -> Handler:
    """A poll renders a whole page and shows one part of it, so it would use up a message that nobody has seen."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if "HX-Request" in request.headers:
            get_messages(request).used = False  # type: ignore[union-attr]
        return response

    return middleware


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # Swagger UI styles its elements inline. Its page holds no user's text.
        is_swagger = request.path == "/api/v1/docs"
        policy = f"{POLICY}; style-src 'self' 'unsafe-inline'" if is_swagger else POLICY
        response.headers.setdefault("Content-Security-Policy", policy)
        return response

    return middleware


def content_length(environ: Mapping[str, Any]) -> int:
    text = environ.get("CONTENT_LENGTH") or ""
    return int(text[:20]) if text.isascii() and text.isdecimal() else 0
