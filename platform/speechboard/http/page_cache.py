"""What each process keeps in memory to serve a phase's board: the phase itself, and the pages that it has sent."""

import copy
import gzip
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.messages import get_messages
from django.db import connection
from django.db.models import prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotModified

from speechboard.accounts.models import User
from speechboard.challenges.models import Phase
from speechboard.core.latest import Latest
from speechboard.http.loading import fetch_phase
from speechboard.results.visibility import Access, access

MAX_PHASES = 200
MAX_RESPONSE_BYTES = 32 << 20

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class _Response:
    status: int
    content: bytes
    gzipped: bytes
    content_type: str
    etag: str  # It is a hash of the content, so it tells nothing that the visitor cannot see.


_phases: Latest[Phase] = Latest(MAX_PHASES, lambda phase: 1)
_responses: Latest[_Response] = Latest(MAX_RESPONSE_BYTES, lambda each: len(each.content) + len(each.gzipped))
_own_pages: Latest[bytes] = Latest(MAX_RESPONSE_BYTES, len)


def cached_phase(phase_id: int) -> Phase:
    """Fetches the phase, its setup, its challenge and the terms again only when its row or revision changes."""

    def fetch() -> Phase:
        phase = fetch_phase(phase_id)
        prefetch_related_objects([phase.challenge], "terms")
        return phase

    with connection.cursor() as cursor:  # The ORM would take longer to build this query than to serve a cached page.
        cursor.execute("SELECT * FROM challenges_phase WHERE id = %s", [min(phase_id, 2**63 - 1)])
        row = cursor.fetchone()
    return copy.copy(_phases.get(phase_id, row, fetch))  # A reveal changes the object.


def cached_for_visitors(view: View) -> View:
    """Gives everyone who is not signed in the same response of a phase's view."""

    @wraps(view)
    def wrapper(request: HttpRequest, phase_id: int) -> HttpResponse:
        def build() -> _Response:
            response = view(request, phase_id=phase_id)
            content = response.content
            etag = f'W/"{hashlib.sha256(content).hexdigest()[:32]}-{request.LANGUAGE_CODE}"'
            return _Response(response.status_code, content, gzip.compress(content, 5), response["Content-Type"], etag)

        if not _is_plain_visit(request):
            return view(request, phase_id=phase_id)
        try:
            version = access(AnonymousUser(), cached_phase(phase_id)).page_key
        except Http404:
            return view(request, phase_id=phase_id)  # The pages and the API each have their own 404.
        key = request.get_full_path(), request.LANGUAGE_CODE
        return _send(request, _responses.get(key, version, build, or_newer=True))

    return wrapper


def cached_for_reader(request: HttpRequest, allowed: Access, view: Callable[[], HttpResponse]) -> HttpResponse:
    """Gives someone who is signed in their own last page again, until anything that it shows has changed."""
    reader, csrf_secret = request.user, request.META.get("CSRF_COOKIE")
    if not (isinstance(reader, User) and csrf_secret) or get_messages(request):
        return view()
    key = reader.pk, csrf_secret, request.get_full_path(), request.LANGUAGE_CODE
    version = allowed.page_key, allowed.team and allowed.team.pk, reader.is_organizer
    return HttpResponse(_own_pages.get(key, version, lambda: view().content))


def _is_plain_visit(request: HttpRequest) -> bool:
    has_state = settings.SESSION_COOKIE_NAME in request.COOKIES or "messages" in request.COOKIES
    return request.method == "GET" and not has_state and "HTTP_AUTHORIZATION" not in request.META


def _send(request: HttpRequest, cached: _Response) -> HttpResponse:
    if cached.status != 200:
        return HttpResponse(cached.content, cached.content_type, cached.status)
    headers = {"ETag": cached.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding, Authorization, Cookie"}
    if request.META.get("HTTP_IF_NONE_MATCH") == cached.etag:
        return HttpResponseNotModified(headers=headers)
    if "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", ""):
        return HttpResponse(cached.gzipped, cached.content_type, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(cached.content, cached.content_type, headers=headers)
