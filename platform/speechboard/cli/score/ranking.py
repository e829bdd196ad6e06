"""Several systems' ranks and paired tests, for a person at a terminal."""

from collections.abc import Sequence
from itertools import pairwise

from rich.table import Table
from rich.text import Text

from speechboard.cli.score.terminal import column_width, heading_of, new_console, new_table, panels_of
from speechboard.cli.words import span
from speechboard.display.labels import rank_span
from speechboard.display.standings import PairedTest, Standings
from speechboard_scoring.messages import Message, localized, sentences, translated
from speechboard_scoring.statistics.metrics import Metric

MAX_PAIRS_SHOWN = 10


def print_standings(standings: Standings) -> None:
    console = new_console(standings.task)
    for table in _ranking_tables(standings, console.width):
        console.print(table)
    has_ranges = any(row.rank_range for row in standings.rows)
    ranges = Message("A rank range holds the true rank with 95% confidence.") if has_ranges else ""
    console.print(translated(sentences(*standings.notes, ranges)), end="\n\n", style="dim")
    if tests := standings.main_tests:
        neighbours = set(pairwise(system.name for system in standings.systems))
        shown = tests if len(tests) <= MAX_PAIRS_SHOWN else [t for t in tests if (t.first, t.second) in neighbours]
        rest = Message("Only neighbours are shown; --json and --report have all.") if shown is not tests else ""
        console.print(_tests_table(shown))
        console.print(translated(sentences(standings.correction, rest)), end="\n\n", style="dim")
    console.print(
        Text.assemble((localized("Scored."), "bold green"), (f" {standings.signature}", "dim")), soft_wrap=True
    )


def _ranking_tables(standings: Standings, width: int) -> list[Table]:
    """The other metrics go on in another table where the terminal is too narrow."""
    rows, metric = standings.rows, standings.metric
    first = {localized("Rank"): [str(row.rank or "–") for row in rows]}
    if any(row.rank_range for row in rows):
        first[localized("Range")] = [rank_span(row.rank_range) if row.rank_range else "–" for row in rows]
    names = {localized("System"): [row.system for row in rows]}
    first |= names | dict(_scores(standings, metric, with_intervals=True))
    # Where the ranking metric has no intervals, those of the metric that is tested in its place are shown.
    tested = next((test.metric for test in standings.tests), metric)
    others = [column for each in standings.columns[1:] for column in _scores(standings, each, each is tested)]
    taken = [sum(column_width([heading, *cells]) for heading, cells in part.items()) + 1 for part in (first, names)]
    widths = [column_width([heading, *cells]) for heading, cells in others]
    panels = panels_of(others, widths, width - min(taken[1], width // 3), first_width=width - taken[0])
    tables = []
    for place, panel in enumerate(panels):
        columns = [*(names if place else first).items(), *panel]
        tables.append(table := new_table())
        for heading, _ in columns:
            is_name = heading in names
            table.add_column(heading, justify="left" if is_name else "right", overflow="fold", no_wrap=not is_name)
        for row, cells in zip(rows, zip(*(cells for _, cells in columns), strict=True), strict=True):
            table.add_row(*cells, style="bold" if row.rank == 1 else None)
    return tables


def _scores(standings: Standings, metric: Metric, with_intervals: bool) -> list[tuple[str, list[str]]]:
    columns = [(heading_of(metric, with_arrow=True), [metric.format(row.score(metric.key)) for row in standings.rows])]
    intervals = [system.intervals.get(metric.key) for system in standings.systems] if with_intervals else []
    if any(intervals):
        spans = [translated(span(*map(metric.format, ends))) if ends else "–" for ends in intervals]
        columns.append((localized("95% interval"), spans))
    return columns


def _tests_table(tests: Sequence[PairedTest]) -> Table:
    metric, table = tests[0].metric, new_table()
    table.add_column(localized("Pair, by {metric}", metric=heading_of(metric)), overflow="fold")
    for heading in (Message("Difference"), Message("95% interval"), "p"):
        table.add_column(translated(heading), justify="right", no_wrap=True)
    table.add_column(localized("Better"), overflow="fold")
    for test in tests:
        table.add_row(
            f"{test.first} – {test.second}",
            metric.format(test.alone.difference),
            translated(span(*map(metric.format, test.alone.interval))),
            test.together.p_text,
            test.winner or Text(localized("not clear"), "dim"),
        )
    return table
