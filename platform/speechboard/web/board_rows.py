"""The rows of a board's page: which are on it, and their HTML. One reader's own are put into a page that many share."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.template.loader import render_to_string
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from speechboard.results.boards.board import UNDESCRIBED, Row
from speechboard.results.boards.counting import COUNTED, LATE
from speechboard.results.boards.view import View
from speechboard.results.charts.bars import Bar, bars

PAGE_ROWS = 50
EVERY_ROW = "all"  # in place of a page's number

_STROKED = str.maketrans("đłø", "dlo")  # Unicode does not take these apart
_END_OF_ROWS = "<!-- own -->"
_ABOVE_TABLE = "<!-- own place -->"  # in the template of a long board

_Edit = tuple[int, int, str]  # where it starts and ends in the page, and what goes there


class BoardRows:
    def __init__(self, view: View, query: Mapping[str, str]) -> None:
        self.view, self.search = view, query.get("q", "").strip()[:100]
        self.query = view.query | ({"view": "organizer"} if query.get("view") == "organizer" else {})
        rows = view.board.rows + view.board.late
        found = _matching(rows, self.search) if self.search else rows
        size = max(1, len(found)) if query.get("page") == EVERY_ROW else PAGE_ROWS
        self.page: Page[Row] = Paginator(found, size).get_page(query.get("page"))
        self.on_time = [row for row in self.page if row.role != LATE]
        self.late = [row for row in self.page if row.role == LATE]
        self._on_page = {row.submission_id for row in self.page}
        self._zone = None if view.whole.slices else view.board.phase.challenge.zone  # of the column of dates
        self._questions = [(each.slug, each.reply_labels) for each in view.board.questions]
        self.has_intervals = any(row.interval for row in rows)
        self.has_ranges = any(row.rank_range for row in rows)
        self._edits: dict[int, list[_Edit]] = {}  # by team
        self._of_team: dict[int, list[Row]] = defaultdict(list)
        for row in rows:
            self._of_team[row.team_id].append(row)
        key = view.board.phase.task.ranking_key
        spans = {row.submission_id: (row.score(key), row.interval) for row in self.page if row.interval}
        self._bars = bars(view.board.columns[0], spans) if spans else {}
        # Rows are named by their place, as a submission's id would tell on a blind board who has just sent one.
        self._place = {row.submission_id: place for place, row in enumerate(rows)}

    @property
    def page_numbers(self) -> list[int | str]:
        return list(self.page.paginator.get_elided_page_range(self.page.number, on_each_side=1, on_ends=1))

    @property
    def on_time_html(self) -> SafeString:
        return mark_safe(self._html(self.on_time) + _END_OF_ROWS)

    @property
    def late_html(self) -> SafeString:
        return self._html(self.late)

    def with_own(self, html: str, team_id: int) -> str:
        """`html` is the one page that was made from these rows."""
        if team_id not in self._edits:
            own = self._of_team.get(team_id, [])
            edits = [self._signpost(html, own), *(self._edit(html, row) for row in own)]
            self._edits[team_id] = sorted(filter(None, edits), reverse=True)
        for start, end, text in self._edits[team_id]:
            html = f"{html[:start]}{text}{html[end:]}"
        return html

    def _signpost(self, html: str, own: list[Row]) -> _Edit | None:
        """A line above the table, whose lower edge may lie outside the window."""
        row = next((row for row in own if row.role in (COUNTED, UNDESCRIBED, LATE)), None)
        if row is None or (start := html.find(_ABOVE_TABLE)) < 0:
            return None
        place = self._place[row.submission_id]
        query = "" if row.submission_id in self._on_page else f"?{self._query_of(place)}"
        return start, start, render_to_string("boards/_own_place.html", {"row": row, "url": f"{query}#row-{place}"})

    def _query_of(self, place: int) -> str:
        return urlencode(self.query | {"page": str(place // PAGE_ROWS + 1)})

    def _edit(self, html: str, row: Row) -> _Edit | None:
        """The row that counts is added where it is not on this page, with a link to the page that has it."""
        counts, place = row.role in (COUNTED, UNDESCRIBED), self._place[row.submission_id]
        if row.submission_id in self._on_page:
            start = html.index(f'<tr id="row-{place}"')
            return start, html.index("</tr>", start) + len("</tr>"), self._html([row], is_own=True, is_pinned=counts)
        if not counts or (end := html.find(_END_OF_ROWS)) < 0:
            return None
        link = {"elsewhere": place // PAGE_ROWS + 1, "elsewhere_query": self._query_of(place)}
        return end, end, self._html([row], is_own=True, is_pinned=True, **link)

    def _html(self, rows: Sequence[Row], **marks: Any) -> SafeString:
        board = self.view.board
        # A row from another page may lie off this one's scale, so it gets the ends of its interval and no bar.
        bar_of = {} if "elsewhere" in marks else self._bars
        context = {
            "lines": [self._line(row, bar_of.get(row.submission_id)) for row in rows],
            "has_ranks": bool(board.subset),
            "has_bars": self.has_intervals,
            "columns": self.view.columns,
            "zone": self._zone,
            "is_own": False,
        }
        return render_to_string("boards/_rows.html", context | marks)

    def _line(self, row: Row, bar: Bar | None) -> tuple[object, ...]:
        values = ((row.declarations.get(slug) or "–", labels) for slug, labels in self._questions)
        declared = [labels.get(value, value) for value, labels in values]
        return row, self._place[row.submission_id], bar, self.view.heat.cells(row) if self.view.heat else (), declared


def _matching(rows: Iterable[Row], search: str) -> list[Row]:
    words = _folded(search).split()
    texts = ((row, _folded(f"{row.team} {row.system} {row.affiliation}")) for row in rows)
    return [row for row, text in texts if all(word in text for word in words)]


def _folded(text: str) -> str:
    """Without case and accents, and with full-width letters as plain ones."""
    if text.isascii():
        return text.lower()
    return "".join(
        each
        for each in unicodedata.normalize("NFKD", text.casefold().translate(_STROKED))
        if not unicodedata.combining(each)
    )
