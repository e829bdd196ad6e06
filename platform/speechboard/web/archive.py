"""A challenge's public pages as files. They are asked of the site itself, as a visitor, so nothing else can get in."""

import hashlib
import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.exceptions import SuspiciousFileOperation
from django.test import Client
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import override

from speechboard.challenges.models import Challenge, Phase
from speechboard.core.errors import Refused
from speechboard.core.languages import is_offered
from speechboard.core.zones import day_text
from speechboard.web.archived_views import filters_as_links, has_chart, with_one_choice
from speechboard.web.board_rows import EVERY_ROW
from speechboard_scoring.messages import ENGLISH

FRONT_PAGE = "index.html"

# The keys are routes. Pages lie side by side at the top, so that one relative link serves them all.
_FILE_NAMES = {
    "challenge": FRONT_PAGE,
    "page": "page-{page_slug}.html",
    "questions": "questions.html",
    "image": "images/{name}",
    "overview": "leaderboards{variant}.html",
    "board": "board-{phase}{variant}.html",
    "agreement": "agreement-{phase}.html",
    "agreement_export": "files/{phase}-agreement.csv",
    "board_export": "files/{phase}{variant}.{extension}",
    "board_chart": "files/{phase}{variant}-{chart}.{extension}",
    "challenge_citation": "files/citation.bib",
    "board_citation": "files/{phase}.bib",
    "overview_export": "files/overview-{table}.{extension}",
}
_FONT_LICENCES = ("inter-LICENSE.txt", "source-serif-4-LICENSE.txt")
_CSS_URL = re.compile(r"""url\(["']?([^"')]+)""")


def archive_files(
    challenge: Challenge, language: str = ENGLISH, progress: Callable[[int, int], None] = lambda done, found: None
) -> Iterator[tuple[str, bytes]]:
    """Yields each file's relative path and content. `progress` gets the numbers of pages done and found so far."""
    if challenge.is_draft:
        raise Refused(f'"{challenge.slug}" is a draft, so it has no public pages. Publish it first.')
    if not is_offered(language):
        raise Refused(f'The site has no pages in "{language}".')
    return _Crawl(challenge, language).files(progress)


class _Crawl:
    def __init__(self, challenge: Challenge, language: str) -> None:
        self.challenge, self.language = challenge, language
        self.phases = {each.pk: f"{each.file_stem}-{each.pk}" for each in Phase.objects.of([challenge])}
        self.visitor = Client(headers={"Host": "localhost", "Accept-Language": language})
        self.exists: dict[str, bool] = {}
        self.waiting: deque[tuple[str, str, bytes]] = deque()  # Each is a file's name, URL and content.

    def files(self, progress: Callable[[int, int], None]) -> Iterator[tuple[str, bytes]]:
        self._include(self.challenge.get_absolute_url())
        for licence in _FONT_LICENCES:
            self._include(f"{settings.STATIC_URL}speechboard/fonts/{licence}")
        done = 0
        while self.waiting:
            name, url, content = self.waiting.popleft()
            if name.endswith(".css"):
                for target in _CSS_URL.findall(content.decode()):
                    self._include(urljoin(url, target))
            if name.endswith(".html"):
                content, done = self._standalone(url, content), done + 1
                progress(done, done + sum(each.endswith(".html") for each, _url, _content in self.waiting))
            yield name, content

    def _include(self, url: str) -> str | None:
        """Adds the file for a URL of this site, and returns its name, or None if the archive has no such file."""
        parts = urlsplit(url)
        path = unquote(parts.path)
        query = sorted((key, value) for key, value in parse_qsl(parts.query) if key not in ("view", "page"))
        is_static = path.startswith(settings.STATIC_URL)
        name = posixpath.normpath(path).lstrip("/") if is_static else self._file_name(path, query)
        if name and name not in self.exists:
            # With no server to search, a board has all its rows on one page, where the browser can.
            url = f"{parts.path}?{urlencode([*query, ('page', EVERY_ROW)])}"
            content = _static_file(name) if is_static else self._fetch(url)
            self.exists[name] = content is not None
            if content is not None:
                self.waiting.append((name, url, content))
        return name if name and self.exists[name] else None

    def _file_name(self, path: str, query: list[tuple[str, str]]) -> str | None:
        try:
            match = resolve(path)
        except Resolver404:
            return None if path.endswith("/") else self._file_name(f"{path}/", query)
        if match.view_name == "home":
            return FRONT_PAGE
        phase = self.phases.get(match.kwargs.get("phase_id", 0))
        if match.view_name not in _FILE_NAMES or not (phase or match.kwargs.get("slug") == self.challenge.slug):
            return None
        if match.view_name == "board_chart" and not has_chart(query, match.kwargs["extension"]):
            return None
        # The digest keeps apart values that differ only in case, or in what a file's name cannot hold.
        digest = hashlib.sha256(urlencode(query).encode()).hexdigest()[:8]
        variant = f"-{slugify(' '.join(value for _key, value in query))[:40]}-{digest}" if query else ""
        return _FILE_NAMES[match.view_name].format(phase=phase, variant=variant, **match.kwargs)

    def _fetch(self, url: str) -> bytes | None:
        response = self.visitor.get(url, follow=True)
        return response.getvalue() if response.status_code == 200 else None

    def _standalone(self, url: str, content: bytes) -> bytes:
        page = BeautifulSoup(content.decode(), "html.parser")
        for control in page.find_all(_is_live_only):
            control.extract()
        filters_as_links(page)
        for form in page.find_all("form"):
            form.extract()
        for attribute in ("href", "src"):
            for element in page.find_all(None, {attribute: True}):
                self._relink(element, attribute, url)
        with override(self.language):
            for state in page.select(".badge.open, .badge.upcoming"):
                state.string, state["class"] = _("Archived"), "badge"
            today = day_text(timezone.localtime(timezone=self.challenge.zone))
            for footer in page.select(".site-footer > *"):
                footer.string = _("Run on Speechboard · Archived on {day}").format(day=today)
        return page.encode()

    def _relink(self, element: Tag, attribute: str, base: str) -> None:
        link = str(element[attribute])
        try:
            target = urlsplit(urljoin(base, link))
        except ValueError:
            return  # The address is malformed, and is no better on the live site.
        is_elsewhere = (target.scheme or target.netloc) and f"{target.scheme}://{target.netloc}" != settings.SITE_URL
        if is_elsewhere or link.startswith("#"):
            return
        wanted = with_one_choice(target.geturl(), base)
        if wanted and (name := self._include(wanted)):
            element[attribute] = quote(name) + (f"#{target.fragment}" if target.fragment else "")
        elif not wanted or element.find_parent(class_="prose"):
            element.insert(0, str(element.get("alt", "")))
            element.unwrap()  # A column's heading, or the organizers' sentence, stays whole.
        else:
            element.extract()


def _is_live_only(tag: Tag) -> bool:
    return tag.name == "script" or tag.has_attr("data-live-only") or tag.get("name") == "htmx-config"


def _static_file(name: str) -> bytes | None:
    try:
        found = finders.find(name.removeprefix(settings.STATIC_URL.lstrip("/")))
    except SuspiciousFileOperation:
        return None
    return Path(found).read_bytes() if found and Path(found).is_file() else None
