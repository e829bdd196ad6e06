"""Visitors' responses are kept in each process's memory, under their phase's revision."""

import gzip
import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any

from cachetools import LRUCache
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.utils import timezone

from speechboard.challenges.models import Phase

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class _Page:
    content: bytes
    gzipped: bytes
    content_type: str
    etag: str  # of what the visitor sees, so that it tells nothing more
    expires_at: datetime | None


_pages: LRUCache[tuple[object, ...], _Page] = LRUCache(64 << 20, getsizeof=lambda page: len(page.content))
_pages_lock = threading.Lock()


def cached_for_visitors(view: View) -> View:
    """For a view of a phase. Those who are not signed in all get the same response, at the cost of one query."""

    @wraps(view)
    def wrapper(request: HttpRequest, phase_id: int, **more: Any) -> HttpResponse:
        is_known = "HTTP_AUTHORIZATION" in request.META or {settings.SESSION_COOKIE_NAME, "messages"} & set(
            request.COOKIES
        )
        if is_known or request.method != "GET" or not (revision := _revision(phase_id)):
            return view(request, phase_id=phase_id, **more)
        key = revision, request.path, request.META.get("QUERY_STRING")
        with _pages_lock:
            page = _pages.get(key)
        if page is None or (page.expires_at and page.expires_at <= timezone.now()):
            expires_at = _next_change(phase_id)
            response = view(request, phase_id=phase_id, **more)
            if response.status_code != 200 or len(response.content) > _pages.maxsize:
                return response
            etag = f'W/"{hashlib.sha256(response.content).hexdigest()[:32]}"'
            page = _Page(
                response.content, gzip.compress(response.content, 5), response["Content-Type"], etag, expires_at
            )
            with _pages_lock:
                _pages[key] = page
        return _respond(request, page)

    return wrapper


def _revision(phase_id: int) -> object:
    # Building this query with the ORM would take longer than all the rest of the request.
    with connection.cursor() as cursor:
        cursor.execute("SELECT revision FROM challenges_phase WHERE id = %s", [min(phase_id, 2**63 - 1)])
        return cursor.fetchone()


def _next_change(phase_id: int) -> datetime | None:
    """A phase opens, closes and is revealed by the clock, with no write that would renew its revision."""
    now = timezone.now()
    moments = Phase.objects.filter(pk=phase_id).values_list("opens_at", "closes_at", "reveal_at").first() or ()
    return min((moment for moment in moments if moment and moment >= now), default=None)


def _respond(request: HttpRequest, page: _Page) -> HttpResponse:
    headers = {"ETag": page.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding, Authorization, Cookie"}
    if request.META.get("HTTP_IF_NONE_MATCH") == page.etag:
        return HttpResponseNotModified(headers=headers)
    if "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", ""):
        return HttpResponse(page.gzipped, page.content_type, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(page.content, page.content_type, headers=headers)
