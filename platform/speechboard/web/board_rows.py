"""The rows on one page of a board, and where the reader's own are."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.core.paginator import Page, Paginator
from django.utils.http import urlencode

from speechboard.display.bars import Bar, bars
from speechboard.display.heat import HeatCell
from speechboard.display.rows import LATE, OF_A_TEAM
from speechboard.results.boards.board import Row
from speechboard.results.boards.view import View
from speechboard.teams.models import Team

PAGE_ROWS = 50
EVERY_ROW = "all"  # A query gives this in place of a page's number.

_STROKED = str.maketrans("đłø", "dlo")  # Unicode does not decompose these letters.

# A row, its place, its bar, its cells of the heat map, its declarations, and whether it is the reader's.
Line = tuple[Row, int, Bar | None, Sequence[HeatCell], list[str], bool]


@dataclass(frozen=True)
class Fragment:
    """Up to `PAGE_ROWS` rows that are cached together. Their lines are only computed if they are rendered."""

    key: Hashable
    lines: Iterator[Line]


@dataclass(frozen=True)
class OwnPlace:
    row: Row
    url: str
    other_page: int | None  # This is None if the row is on the page that is shown.


class BoardRows:
    def __init__(self, view: View, query: Mapping[str, str], own_team: Team | None) -> None:
        self._view, self._own_team_id = view, own_team.pk if own_team else None
        self.search = query.get("q", "").strip()[:100]
        self.query = view.query | ({"view": "organizer"} if query.get("view") == "organizer" else {})
        self._rows = rows = view.board.rows + view.board.late
        # Rows are named by their place, as a submission's id would tell on a blind board who has just sent one.
        self._places = {row.submission_id: place for place, row in enumerate(rows)}
        found = _matching(rows, self.search) if self.search else rows
        size = max(1, len(found)) if query.get("page") == EVERY_ROW else PAGE_ROWS
        self.page: Page[Row] = Paginator(found, size).get_page(query.get("page"))
        self.on_time = [row for row in self.page.object_list if row.role != LATE]
        self.late = [row for row in self.page.object_list if row.role == LATE]
        self.has_intervals = any(row.interval for row in rows)
        self.has_rating_intervals = any(row.rating_intervals for row in rows)
        self.has_ranges = any(row.rank_range for row in rows)

    def page_numbers(self) -> list[int | str]:
        return list(self.page.paginator.get_elided_page_range(self.page.number, on_each_side=1, on_ends=1))

    def on_time_fragments(self) -> Iterator[Fragment]:
        return self._fragments(self.on_time)

    def late_fragments(self) -> Iterator[Fragment]:
        return self._fragments(self.late)

    @cached_property
    def own_place(self) -> OwnPlace | None:
        """Returns where the row that counts for the reader's team is, or else its late one."""
        own = (row for row in self._rows if row.team_id == self._own_team_id)
        row = next((row for row in own if row.role in (*OF_A_TEAM, LATE)), None)
        if row is None:
            return None
        place = self._places[row.submission_id]
        if any(each is row for each in self.page.object_list):
            return OwnPlace(row, f"#row-{place}", None)
        number = place // PAGE_ROWS + 1
        return OwnPlace(row, f"?{urlencode(self.query | {'page': str(number)})}#row-{place}", number)

    def line_from_other_page(self) -> list[Line]:
        """Returns the reader's counted row if it is on another page. It has no bar, as it may be off this scale."""
        own = self.own_place
        return [self._line(own.row, None)] if own and own.other_page and own.row.role != LATE else []

    def _fragments(self, rows: Sequence[Row]) -> Iterator[Fragment]:
        for start in range(0, len(rows), PAGE_ROWS):
            part = rows[start : start + PAGE_ROWS]
            # All teams without a row among these share one fragment.
            marked_team = next((row.team_id for row in part if row.team_id == self._own_team_id), None)
            lines = (self._line(row, self._bars.get(row.submission_id)) for row in part)
            yield Fragment((part[0].submission_id, marked_team), lines)

    @cached_property
    def _bars(self) -> Mapping[int, Bar]:
        board = self._view.board
        key = board.ranking.metric.key
        scores = ((row, row.score(key)) for row in self.page)
        spans = {
            row.submission_id: (score, row.interval) for row, score in scores if row.interval and score is not None
        }
        return bars(board.columns[0], spans) if spans else {}

    def _line(self, row: Row, bar: Bar | None) -> Line:
        heat, questions = self._view.heat, self._view.board.questions
        declared = [each.reply_label(row.declarations.get(each.slug) or "–") for each in questions]
        is_own = row.team_id == self._own_team_id
        return row, self._places[row.submission_id], bar, heat.cells(row) if heat else (), declared, is_own


def _matching(rows: Iterable[Row], search: str) -> list[Row]:
    words = _folded(search).split()
    texts = ((row, _folded(f"{row.team} {row.system} {row.affiliation}")) for row in rows)
    return [row for row, text in texts if all(word in text for word in words)]


def _folded(text: str) -> str:
    """Returns the text without case and accents, and with full-width letters as plain ones."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_STROKED))
    return "".join(each for each in decomposed if not unicodedata.combining(each))
