"""A challenge's real pages, as a visitor or a team would get them. Nothing can be sent from them."""

from copy import copy
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import Resolver404, ResolverMatch, resolve, reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.previews import stand_in
from speechboard.web.admin.scoped import own
from speechboard.web.requests import SignedInRequest

_FOR_VISITORS = {"challenge", "page", "data_files", "overview", "board", "questions"}
# A visitor who follows a link to these signs up first, and then has no team.
_FOR_SIGNED_IN = {"team", "upload"}


@require_safe
def preview(request: SignedInRequest, challenge_id: int, viewer: str) -> HttpResponse:
    challenge = get_object_or_404(own(Challenge, request), pk=challenge_id)
    url = request.GET.get("page") or challenge.get_absolute_url()
    if viewer not in ("team", "visitor") or not (match := _page_of(challenge, url)):
        raise Http404
    inner, parts, has_team = copy(request), urlsplit(url), viewer == "team"
    inner.user = stand_in(challenge.pk, is_signed_in=has_team or match.url_name in _FOR_SIGNED_IN, has_team=has_team)  # type: ignore[assignment]
    inner.resolver_match, inner.GET = match, QueryDict(parts.query)
    # Its path and its query name this preview, so the boards' caches keep it apart from the real page.
    try:
        content = match.func(inner, **match.kwargs).content
    except Http404:
        content = render_to_string("404.html", request=inner)
    page = BeautifulSoup(content, "html.parser")
    _disarm(page, challenge, url, request.path)
    other = reverse("admin:preview_as", args=[challenge.pk, "visitor" if has_team else "team"])
    context = {"challenge": challenge, "has_team": has_team, "other": f"{other}?{urlencode({'page': url})}"}
    assert page.body
    page.body.insert(0, BeautifulSoup(render_to_string("admin/_preview_bar.html", context), "html.parser"))
    return HttpResponse(page.encode())


def _page_of(challenge: Challenge, url: str) -> ResolverMatch | None:
    try:
        parts = urlsplit(url)
        match = resolve(parts.path)
    except (Resolver404, ValueError):
        return None
    if parts.netloc or match.view_name not in _FOR_VISITORS | _FOR_SIGNED_IN:
        return None
    phases = Phase.objects.of([challenge]).filter(pk=match.kwargs.get("phase_id", 0))
    return match if match.kwargs.get("slug") == challenge.slug or phases.exists() else None


def _disarm(page: BeautifulSoup, challenge: Challenge, url: str, preview_path: str) -> None:
    """A link or a form that left the preview would act with the organizer's own rights."""
    for unwanted in page.select("script, .challenge-title .badge"):
        unwanted.extract()
    for control in page.select("form :is(button, input, select, textarea)"):
        control["disabled"] = ""
    for link in page.select("a[href]"):
        address = str(link["href"])
        if address.startswith(("#", "http:", "https:", "mailto:")):
            continue
        target = urljoin(url, address)
        if target.startswith(reverse("account_signup")):
            target = reverse("team", args=[challenge.slug])
        if _page_of(challenge, target):
            link["href"] = f"{preview_path}?{urlencode({'page': target})}"
        else:
            del link["href"]
