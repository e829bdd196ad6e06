"""A board and its systems' reports, as one HTML file that needs no network."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from speechboard.display.bars import bars
from speechboard.display.charts import ranking_chart
from speechboard.display.differences import most_different, sorted_facts
from speechboard.display.offline import as_part, data_url, render, styles
from speechboard.display.reports import Item, item_template, items, page_of, report_context, report_of, report_templates
from speechboard.display.standings import Standings, System
from speechboard_scoring.audio.spectrogram import spectrogram_jpeg
from speechboard_scoring.evaluation import Details

DIFFERENCES, LINES_OF_A_DIFFERENCE = 10, 8
SLICE_ROWS = 200
# A system's report lists so many rows, and an item's page so many lines. Each of several systems gets less.
ALONE, AMONG_SEVERAL = (40, 200), (10, 40)

_AUDIO_SIDES = {"reference_audio": 0, "answer_audio": 1}
_PICTURE_SIDES = {"reference_spectrogram": 0, "answer_spectrogram": 1}


@dataclass(frozen=True)
class _Source:
    """What the page of one system's item is made from."""

    standings: Standings
    system: System
    anchor: str
    details: Mapping[int, tuple[bytes, bytes]]  # These are the reference's and the system's, by row.
    context: Mapping[str, Any]

    def item(self, number: int) -> Item:
        return items(self.system.statistics.iloc[[number]], self.context["columns"])[0]

    def link(self, linked: dict[int, None], route: str, number: int) -> str:
        if route == "report_item":
            linked[number] = None
            return f"#{self.anchor}-item-{number}"
        # Whatever query a template adds to a clip's address then lies in its fragment.
        if route in _PICTURE_SIDES:
            return data_url(spectrogram_jpeg(self.details[number][_PICTURE_SIDES[route]]), "image/jpeg") + "#"
        return self.audio(number, _AUDIO_SIDES[route]) + "#" if route in _AUDIO_SIDES else ""

    def audio(self, number: int, side: int) -> str:
        clip = self.details[number][side] if self.standings.task.details_are_audio else b""
        return data_url(clip, "audio/flac") if clip else ""

    def item_page(self, number: int, lines: int, *, is_brief: bool) -> str:
        task, item = self.standings.task, self.item(number)
        data = task.item_report(item.cells, *self.details[number], self.standings.options)
        context = {"item": item, "data": data, "page_of_rows": page_of(data.get("rows", []), "1", lines)}
        context |= {"is_brief": is_brief, "link_to": partial(self.link, {})}
        html = render([item_template(task)], {**self.context, **context})
        return as_part(html, f"{self.anchor}-{'brief' if is_brief else 'item'}-{number}", depth=2)


def report_file(standings: Standings, details: Details) -> bytes:
    is_several = len(standings.systems) > 1
    has_items = any(not metric.is_total for metric in standings.computed)
    different = most_different(standings, DIFFERENCES) if is_several and has_items else []
    sources = _sources(standings, details, different) if has_items else []
    lines = (AMONG_SEVERAL if is_several else ALONE)[1]
    differences = [_difference(number, sources) for number in different]
    context = {
        **_board(standings),
        "styles": styles(),
        "is_several": is_several,
        "has_items": has_items,
        "differences": differences,
        "has_words": any('class="words"' in part["page"] for each in differences for part in each["systems"]),
        "reports": [_system_report(source, lines, depth=int(is_several)) for source in sources],
    }
    return render(["page.html"], context).encode(errors="replace")


def _board(standings: Standings) -> dict[str, Any]:
    rows, metric = standings.rows, standings.metric
    spans = {row.submission_id: (row.score(metric.key) or 0, row.interval) for row in rows if row.interval}
    drawn, sheet = bars(metric, spans), standings.sheet(all_metrics=True)
    return {
        "standings": standings,
        "title": sheet.title,
        "scorer": standings.task,
        "columns": standings.columns,
        "lines": [(row, row.submission_id, drawn.get(row.submission_id), (), (), False) for row in rows],
        "board": {"subset": "all"},
        "listing": {"has_intervals": bool(spans), "has_ranges": any(row.rank_range for row in rows)},
        "chart": lambda: data_url(ranking_chart(sheet, rows, "svg"), "image/svg+xml"),
        "heat_maps": [
            (name, heat, [(row, heat.cells(row)) for row in rows]) for name, heat in standings.heat_maps.items()
        ],
        "tests": _with_bars(standings),
    }


def _with_bars(standings: Standings) -> list[tuple[Any, Any]]:
    tests = standings.main_tests
    spans = {place: (test.alone.difference, test.alone.interval) for place, test in enumerate(tests)}
    return list(zip(tests, bars(tests[0].metric, spans, with_zero=True).values(), strict=True)) if tests else []


def _sources(standings: Standings, details: Details, different: Sequence[int]) -> list[_Source]:
    task, options = standings.task, standings.options
    columns = [metric for metric in standings.computed if not metric.is_total]  # No part of the test set has a total.
    sizes = (AMONG_SEVERAL if len(standings.systems) > 1 else ALONE)[0], SLICE_ROWS
    contexts = [
        report_context(
            task, report_of(task, each.statistics, options, columns), columns, task.titles_of_slices(options), {}, sizes
        )
        for each in standings.systems
    ]
    wanted = [{*different, *(item.number for item in context["items"])} for context in contexts]
    of_reference, sources = _picked(details.of_reference, set().union(*wanted)), []
    for row, system, context, numbers in zip(standings.rows, standings.systems, contexts, wanted, strict=True):
        own = _picked(partial(details.of_submission, row.submission_id), numbers)
        both = {number: (of_reference.get(number, b""), own.get(number, b"")) for number in numbers}
        sources.append(_Source(standings, system, f"system-{row.submission_id}", both, context))
    return sources


def _picked(details: Callable[[], Iterable[bytes] | None], numbers: Collection[int]) -> dict[int, bytes]:
    """Stops after the last one that is wanted, since each may be a clip to encode."""
    rows = zip(range(max(numbers, default=-1) + 1), details() or (), strict=False)
    return {number: content for number, content in rows if number in numbers}


def _system_report(source: _Source, lines: int, depth: int) -> dict[str, Any]:
    """The file holds the page of each item that the report links to."""
    linked: dict[int, None] = {}
    context = {**source.context, "link_to": partial(source.link, linked)}
    html = as_part(render(report_templates(source.standings.task), context), source.anchor, depth)
    pages = [(source.item(number), source.item_page(number, lines, is_brief=False)) for number in linked]
    findings = [finding.for_reader() for finding in source.system.result.findings]
    return {"system": source.system, "findings": findings, "anchor": source.anchor, "html": html, "item_pages": pages}


def _difference(number: int, sources: Sequence[_Source]) -> dict[str, Any]:
    task, own_items = sources[0].standings.task, [source.item(number) for source in sources]
    facts = sorted_facts([{} if task.has_item_report else task.item_facts(item.cells) for item in own_items])
    systems = [
        {
            "name": source.system.name,
            "score": item.metrics.get(source.standings.computed[0].key) if task.has_item_report else None,
            "facts": own,
            "audio": source.audio(number, 1),
            "page": source.item_page(number, LINES_OF_A_DIFFERENCE, is_brief=True) if task.has_item_report else "",
        }
        for source, item, own in zip(sources, own_items, facts.own, strict=True)
    ]
    shared = {"item": own_items[0].cells["item"], "shared": facts.shared, "audio": sources[0].audio(number, 0)}
    return shared | {"systems": systems}
