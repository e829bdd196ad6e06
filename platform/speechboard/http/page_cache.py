"""A phase's pages are kept in each process's memory, under the phase's revision."""

import gzip
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.middleware.csrf import get_token
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.core.latest import Latest

CSRF_MARK = secrets.token_hex(16)  # stands for each reader's own token; random, so that no name can hold it
ROOM_BYTES = 32 << 20

View = Callable[..., HttpResponse]

# Building these queries with the ORM would take longer than all the rest of the request.
# A phase opens, closes and is revealed by the clock, with no write that would renew its revision.
_VERSION = "phase.revision, phase.opens_at <= %(now)s, phase.closes_at < %(now)s, phase.reveal_at <= %(now)s"
_FOR_VISITOR = f"SELECT {_VERSION} FROM challenges_phase phase WHERE phase.id = %(phase)s"
# These are the facts that `results.visibility` goes by, and not its rules. People who agree in them see the same.
_FOR_PERSON = f"""
    SELECT {_VERSION},
        EXISTS (SELECT 1 FROM challenges_challenge_organizers WHERE user_id = %(user)s),
        team.id,
        team.status,
        team.in_all_tracks,
        EXISTS (SELECT 1 FROM teams_team_tracks WHERE team_id = team.id AND track_id = track.id),
        (SELECT MAX(terms.version) FROM teams_acceptance JOIN challenges_terms terms ON terms.id = terms_id
            WHERE user_id = %(user)s AND terms.challenge_id = track.challenge_id)
    FROM challenges_phase phase
    JOIN challenges_task task ON task.id = phase.task_id
    JOIN challenges_track track ON track.id = task.track_id
    LEFT JOIN teams_membership member
        ON member.challenge_id = track.challenge_id AND member.user_id = %(user)s AND member.left_at IS NULL
    LEFT JOIN teams_team team ON team.id = member.team_id
    WHERE phase.id = %(phase)s
"""


@dataclass(frozen=True)
class SharedPage:
    """It names no reader, and has `CSRF_MARK` once, for their token."""

    html: str
    for_team: Callable[[int], str]  # the same page, with that team's rows marked
    size: int  # roughly, in bytes, with all that `for_team` holds on to


@dataclass(frozen=True)
class _Answer:
    content: bytes
    gzipped: bytes
    content_type: str
    etag: str  # of what the visitor sees, so that it tells nothing more


_answers: Latest[_Answer] = Latest(ROOM_BYTES, lambda answer: len(answer.content) + len(answer.gzipped))
_pages: Latest[SharedPage] = Latest(2 * ROOM_BYTES, lambda page: page.size)


def cached_for_visitors(view: View) -> View:
    """For a view of a phase. Those who are not signed in all get the same response."""

    @wraps(view)
    def wrapper(request: HttpRequest, phase_id: int, **more: Any) -> HttpResponse:
        def answer() -> _Answer:
            response = view(request, phase_id=phase_id, **more)
            if response.status_code != 200:
                raise _NotKept(response)
            etag = f'W/"{hashlib.sha256(response.content).hexdigest()[:32]}-{request.LANGUAGE_CODE}"'
            return _Answer(response.content, gzip.compress(response.content, 5), response["Content-Type"], etag)

        is_known = "HTTP_AUTHORIZATION" in request.META or settings.SESSION_COOKIE_NAME in request.COOKIES
        if is_known or not _may_share(request) or not (version := _facts(_FOR_VISITOR, phase_id)):
            return view(request, phase_id=phase_id, **more)
        try:
            return _respond(
                request, _answers.get((request.get_full_path(), request.LANGUAGE_CODE), version, answer, or_newer=True)
            )
        except _NotKept as refusal:
            return refusal.args[0]

    return wrapper


def shared_response(request: HttpRequest, phase_id: int, render: Callable[[], SharedPage]) -> HttpResponse:
    """Signed-in people share a page with those who may see the same. Organizers get one of their own."""
    user = request.user
    if not isinstance(user, User):
        return HttpResponse(render().html)
    facts = _facts(_FOR_PERSON, phase_id, user.pk) or (None,) * 6
    version, (organizes, team_id, *audience) = facts[:4], facts[4:]

    def render_for_audience() -> SharedPage:
        made = render()
        if (_facts(_FOR_PERSON, phase_id, user.pk) or ())[4:] != facts[4:]:
            raise _NotKept(made)  # the reader's rights changed meanwhile, so it may show more than the others may see
        return made

    if organizes or user.is_staff or user.is_superuser or not _may_share(request):
        page = render()
    else:
        key = (request.get_full_path(), request.LANGUAGE_CODE, *audience)
        try:
            page = _pages.get(key, version, render_for_audience, or_newer=True)
        except _NotKept as unshared:
            page = unshared.args[0]
    return HttpResponse((page.for_team(team_id) if team_id else page.html).replace(CSRF_MARK, get_token(request), 1))


class _NotKept(Exception):
    pass


def _may_share(request: HttpRequest) -> bool:
    return request.method == "GET" and "messages" not in request.COOKIES


def _facts(query: str, phase_id: int, user_id: int = 0) -> tuple[Any, ...] | None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(query, {"now": now, "phase": min(phase_id, 2**63 - 1), "user": user_id})
        return cursor.fetchone()


def _respond(request: HttpRequest, answer: _Answer) -> HttpResponse:
    headers = {"ETag": answer.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding, Authorization, Cookie"}
    if request.META.get("HTTP_IF_NONE_MATCH") == answer.etag:
        return HttpResponseNotModified(headers=headers)
    if "gzip" in request.META.get("HTTP_ACCEPT_ENCODING", ""):
        return HttpResponse(answer.gzipped, answer.content_type, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(answer.content, answer.content_type, headers=headers)
