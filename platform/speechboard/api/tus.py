"""The tus protocol, 1.0.0, with its creation, creation-with-upload, termination and expiration extensions."""

import base64
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.http import http_date
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError
from ninja.utils import check_csrf
from pydantic import ValidationError

from speechboard.accounts.models import User
from speechboard.api.auth import NO_TOKEN, Token
from speechboard.api.submissions import Details
from speechboard.challenges.replies import given_under
from speechboard.core.database import release_connection
from speechboard.core.errors import Conflict, NotAllowed, Refused, TooLarge
from speechboard.core.storage import plain_name
from speechboard.display.labels import titled
from speechboard.http.arrival import UploadBody, last_byte_of, upload_body
from speechboard.http.loading import load_challenge, load_phase
from speechboard.http.refusals import refusal_response
from speechboard.submissions.models import PartialUpload
from speechboard.submissions.uploads import resumable
from speechboard.submissions.uploads.declarations import PREFIX
from speechboard.submissions.uploads.submitting import REPEATED, require_quota
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES
from speechboard_scoring.messages import Message, translated
from speechboard_scoring.options import validation_reason

VERSION = "1.0.0"
PIECE_TYPE = "application/offset+octet-stream"
PIECE_BYTES = 256 << 10
ECHO_BYTES = 2048  # nginx answers 502 if all the headers of a response pass 4 KiB.
CLOCK_STEP = timedelta(seconds=0.1)  # File times lag the clock a little.
CAPABILITIES = {
    "Tus-Version": VERSION,
    "Tus-Extension": "creation,creation-with-upload,termination,expiration",
    "Tus-Max-Size": str(MAX_UPLOAD_BYTES),
}

_BEGUN = "speechboard.begun_upload"


class SignedOut(Refused):
    status = 401

    def __init__(self) -> None:
        super().__init__(_("You are signed out. Reload this page to sign in, then send the file again."))


def _protocol(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapper(request: HttpRequest, **route: Any) -> HttpResponse:
        method = request.headers.get("X-HTTP-Method-Override", request.method)
        try:
            if method == "OPTIONS":
                response = HttpResponse(status=204, headers=CAPABILITIES)
            elif method != "GET" and request.headers.get("Tus-Resumable") != VERSION:
                detail = _("Send Tus-Resumable: {version}.").format(version=VERSION)
                response = JsonResponse({"detail": detail}, status=412, headers=CAPABILITIES)
            else:
                response = view(request, method, _sender(request), **route)
        except AuthenticationError:
            response = JsonResponse({"detail": NO_TOKEN}, status=401)
        except (Http404, FileNotFoundError, PartialUpload.DoesNotExist):
            response = JsonResponse({"detail": _("There is no such upload or phase. Start again.")}, status=404)
        except Refused as refusal:
            response = refusal_response(refusal)
        response["Tus-Resumable"], response["Cache-Control"] = VERSION, "no-store"
        return response

    return csrf_exempt(wrapper)


@_protocol
def uploads(request: HttpRequest, method: str, user: User) -> HttpResponse:
    if method != "POST":
        return HttpResponse(status=405, headers={"Allow": "OPTIONS, POST"})
    # A request that is held through an outage runs again, and must go on with the upload that it has begun.
    if _BEGUN not in request.META:
        request.META[_BEGUN] = _create(request, user).pk
    begun = PartialUpload.objects.filter(pk=request.META[_BEGUN])
    begun.update(metadata_header=" ".join(request.headers.get("Upload-Metadata", "").split()))
    upload = begun.get()
    if _first_piece(request) and not upload.offset:
        _append(request, upload, 0)
    response = _state(request, upload, HttpResponse(status=201))
    response["Location"] = request.build_absolute_uri(reverse("tus_upload", args=[upload.pk]))
    return response


@_protocol
def upload(request: HttpRequest, method: str, user: User, upload_id: uuid.UUID) -> HttpResponse:
    found = resumable.own_upload(user, upload_id)
    if method == "DELETE" and (arrived := resumable.cancel(user, upload_id)):
        return _too_late(request, arrived)
    if found is None:
        raise Http404
    if method == "DELETE":
        return HttpResponse(status=204)
    if method in ("HEAD", "GET"):
        echoed = {"Upload-Metadata": text} if (text := _echo(found.metadata_header)) else {}
        return _state(request, found, HttpResponse(headers=echoed))
    if method != "PATCH":
        return HttpResponse(status=405, headers={"Allow": "OPTIONS, GET, HEAD, PATCH, DELETE"})
    if request.content_type != PIECE_TYPE:
        return JsonResponse({"detail": _("Send Content-Type: application/offset+octet-stream.")}, status=415)
    offset = _number(request.headers.get("Upload-Offset"), "Upload-Offset")
    if offset != found.offset:
        raise Conflict(_("The upload stands at byte {offset}.").format(offset=found.offset))
    if not found.finished:
        _append(request, found, offset)
    return _state(request, found, HttpResponse(status=204))


def _too_late(request: HttpRequest, arrived: PartialUpload) -> HttpResponse:
    """Answers as the last piece did, so the sender learns what became of the file."""
    response = _state(request, arrived, HttpResponse(status=204))
    if "Authorization" not in request.headers:
        messages.warning(request, _("It was too late to cancel the upload, as the whole file had arrived."))
    return response


def _first_piece(request: HttpRequest) -> UploadBody | None:
    return upload_body(request) if request.content_type == PIECE_TYPE else None


def _create(request: HttpRequest, user: User) -> PartialUpload:
    metadata = _metadata(request.headers.get("Upload-Metadata", ""))
    length = _number(request.headers.get("Upload-Length"), "Upload-Length")
    name = plain_name(metadata.get("filename") or metadata.get("name", ""))
    if piece := _first_piece(request):
        # Its sender could not resume a piece that broke off, and a browser reads no refusal while it is still sending.
        release_connection()
        piece.wait()
        if not piece.last_byte_at:
            raise Conflict(_("The first piece broke off. Start again."))
        if piece.length > length:
            raise TooLarge(_("More bytes were sent than Upload-Length announced."))
    # A sender who never got the answer to this request sends it again.
    upload_id = _chosen_id(metadata)
    begun = resumable.own_upload(user, upload_id) if upload_id else None
    if begun and (begun.name, begun.length) == (name, length):
        return begun
    if metadata.get("role") == "data":
        challenge = load_challenge(user, metadata.get("challenge", ""))
        return resumable.begin_data(user, challenge, length, name, upload_id)
    return _begin(user, length, name, metadata, last_byte_of(request) or timezone.now())


def _chosen_id(metadata: Mapping[str, str]) -> uuid.UUID | None:
    """With an id of its own choice, a sender can cancel an upload whose creation has not been answered yet."""
    try:
        return uuid.UUID(metadata["upload_id"]) if "upload_id" in metadata else None
    except ValueError:
        raise Refused(_("upload_id must be a UUID.")) from None


def _begin(user: User, length: int, name: str, metadata: Mapping[str, str], now: datetime) -> PartialUpload:
    phase = load_phase(user, _number(metadata["phase"], "phase")) if "phase" in metadata else None
    try:
        details = Details.model_validate(metadata)
    except ValidationError as error:
        problem, labels = error.errors()[0], {"system_name": _("System name"), "description": _("Notes")}
        name, reason = str(problem["loc"][0]), Message("{reason}.", reason=validation_reason(problem))
        raise Refused(titled(labels.get(name, name), translated(reason))) from None
    is_reference = metadata.get("role") == "reference"
    if phase and not is_reference and not details.check_only:
        require_quota(user, phase, length, now)
    declarations, upload_id = given_under(PREFIX, metadata), _chosen_id(metadata)
    return resumable.begin(user, phase, length, name, is_reference, details.model_dump(), declarations, now, upload_id)


def _append(request: HttpRequest, found: PartialUpload, offset: int) -> None:
    size = _number(request.headers.get("Content-Length"), "Content-Length")
    resumable.append(found, offset, size, _body(request), lambda: last_byte_of(request))


def _state(request: HttpRequest, found: PartialUpload, response: HttpResponse) -> HttpResponse:
    was_finished, began_at = found.finished, min(found.created_at, found.last_byte_at)
    resumable.finish_if_whole(found)
    response["Upload-Offset"], response["Upload-Length"] = found.offset, found.length
    if found.submission:
        response["Speechboard-Submission"] = found.submission.pk
        is_repeat = not was_finished and found.submission.received_at < began_at - CLOCK_STEP
        if is_repeat and "Authorization" in request.headers:
            response["Speechboard-Notice"] = REPEATED
        elif is_repeat:
            messages.info(request, translated(REPEATED))
    elif found.finished and found.challenge:
        data = get_object_or_404(found.challenge.data_files, name=found.name)
        response["Speechboard-Page"] = reverse("admin:challenges_datafile_change", args=[data.pk])
    elif not found.finished:
        response["Upload-Expires"] = http_date((found.last_byte_at + resumable.KEPT_FOR).timestamp())
    return response


def _body(request: HttpRequest) -> Iterator[bytes]:
    """What came before a broken connection is kept."""
    release_connection()
    with suppress(UnreadablePostError):
        yield from iter(lambda: request.read(PIECE_BYTES), b"")


def _sender(request: HttpRequest) -> User:
    """Accepts a token, or the browser's session with its CSRF header."""
    user = Token()(request) if "Authorization" in request.headers else request.user
    if not isinstance(user, User):
        raise SignedOut if "X-CSRFToken" in request.headers else AuthenticationError
    if "Authorization" not in request.headers and check_csrf(request):
        raise NotAllowed(_("This page has expired. Reload it and try again."))
    return user


def _metadata(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in header.split(",") if pair.strip())
    try:
        return {key: base64.b64decode(value, validate=True).decode() for key, _, value in pairs}
    except ValueError:
        raise Refused(_("Upload-Metadata must be pairs of a key and its UTF-8 value in Base64.")) from None


def _echo(header: str) -> str:
    """tus asks for the metadata back. The longest pairs are left out until it fits a proxy's buffer."""
    pairs = header.split(",")
    while len(",".join(pairs)) > ECHO_BYTES:
        pairs.remove(max(pairs, key=len))
    return ",".join(pairs)


def _number(text: str | None, name: str) -> int:
    if not (text and text.isascii() and text.isdecimal() and len(text) < 19):
        raise Refused(_("{name} must be a whole number.").format(name=name))
    return int(text)
