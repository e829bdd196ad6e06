"""A result as tables and findings, for a person at a terminal."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from speechboard.cli.score.terminal import column_width, heading_of, new_console, new_table, panels_of
from speechboard.cli.words import span, word
from speechboard_scoring import Finding, Result
from speechboard_scoring.messages import Message, joined, lines, localized, translated
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.slicing import Values
from speechboard_scoring.task import AnyTask

if TYPE_CHECKING:
    from speechboard.cli.score.uncertainty import Gap, Uncertainty
    from speechboard_scoring.statistics.resampling import Interval

TOO_FEW = Message("too few to tell")
SLICE_ROWS_SHOWN = 40
SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}


def print_report(
    task: AnyTask, result: Result, options: Mapping[str, object], uncertainty: "Uncertainty | None"
) -> None:
    console = new_console(task)

    if result.valid:
        declared = task.metrics(parsed := task.parse_options(options))
        metrics = [metric for metric in declared if result.metrics[metric.key] is not None]
        for name, rows in result.slices.items():
            for table in _slice_tables(task, name, rows, metrics, console.width):
                console.print(table, "")
        # The totals and the findings come last, where the eye lands.
        console.print(_totals_table(result.metrics, metrics, task.ranking_metric_under(parsed), uncertainty), "")
        if uncertainty:
            gaps = uncertainty.comparison or {}
            if gaps:
                console.print(_comparison_table(gaps, metrics, uncertainty.undrawn), "")
            if uncertainty.notes:
                console.print(translated(lines(uncertainty.notes)), style="dim", end="\n\n")
        if absent := [metric.label for metric in declared if metric not in metrics]:
            console.print(localized("Not computed: {metrics}.", metrics=joined(absent)), style="dim", end="\n\n")
    if result.findings:
        console.print(_findings_table(result.findings), "")
    if result.valid:
        console.print(
            Text.assemble((localized("Scored."), "bold green"), (f" {result.signature}", "dim")), soft_wrap=True
        )
    else:
        console.print(
            Text.assemble((localized("Not scored."), "bold red"), localized(" Fix the errors and run again."))
        )


def _totals_table(
    values: Values, metrics: Sequence[Metric], ranking_metric: str, uncertainty: "Uncertainty | None"
) -> Table:
    intervals, undrawn = (uncertainty.intervals, uncertainty.undrawn) if uncertainty else (None, [])
    table = new_table(localized("Total"))
    table.add_column(localized("Score"), justify="right")
    if intervals:
        table.add_column(localized("95% interval"), justify="right")
    table.add_column(style="dim")
    for metric in metrics:
        ranks = metric.key == ranking_metric
        note = translated(joined([metric.direction_text, Message("ranks the board") if ranks else ""]))
        cells = [heading_of(metric), metric.format(values[metric.key])]
        if intervals:
            cells.append(_span(metric, intervals[metric.key], undrawn) if metric.key in intervals else "")
        table.add_row(*cells, note, style="bold" if ranks else None)
    return table


def _comparison_table(gaps: Mapping[str, "Gap"], metrics: Sequence[Metric], undrawn: Sequence[str]) -> Table:
    table = new_table(localized("Compared"))
    for heading in (Message("Other"), Message("Difference"), Message("95% interval"), "p"):
        table.add_column(translated(heading), justify="right")
    table.add_column(localized("This one is"))
    table.caption = localized("A difference is this submission minus the other.")
    for metric in metrics:
        if gap := gaps.get(metric.key):
            table.add_row(
                heading_of(metric),
                metric.format(gap.other),
                metric.format(gap.difference),
                _span(metric, gap.interval, undrawn),
                gap.p_text,
                _verdict(metric, gap),
            )
    return table


def _span(metric: Metric, interval: "Interval | None", undrawn: Sequence[str]) -> str:
    if interval is None:
        return translated(TOO_FEW) if metric.key in undrawn else "–"
    return translated(span(*map(metric.format, interval)))


def _verdict(metric: Metric, gap: "Gap") -> str:
    if gap.interval is None:
        return "–"
    low, high = gap.interval
    if low <= 0 <= high:
        return localized("not clearly different")
    return translated(Message("better") if direction(metric) * low > 0 else Message("worse"))


def _slice_tables(
    task: AnyTask, name: str, rows: Mapping[str, Values], metrics: Sequence[Metric], width: int
) -> list[Table]:
    """The metrics go on in another table where the terminal is too narrow, as a figure must never be cut short."""
    title = localized("By {column}", column=task.slice_name(name))
    shown = list(rows.items())[:SLICE_ROWS_SHOWN]
    labels = [translated(task.slice_value(name, label)) if label.isprintable() else repr(label) for label, _ in shown]
    available = width - min(column_width([title, *labels]), width // 3) - 1
    widths = [
        column_width([heading_of(each), *(each.format(values[each.key]) for _, values in shown)]) for each in metrics
    ]
    panels = filter(None, panels_of(metrics, widths, available, first_width=available))

    tables = []
    for panel in panels:
        tables.append(table := new_table(title))
        for metric in panel:
            table.add_column(heading_of(metric), justify="right", overflow="fold")
        for label, (_, values) in zip(labels, shown, strict=True):
            table.add_row(label, *(metric.format(values[metric.key]) for metric in panel))
        if len(rows) > SLICE_ROWS_SHOWN:
            table.caption = localized("{count:,} more with --json", count=len(rows) - SLICE_ROWS_SHOWN)
    return tables


def _findings_table(findings: Sequence[Finding]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for finding in findings:
        place = ":".join(str(part) for part in (finding.file, finding.line) if part)
        message = Text.assemble((f"{place}\n" if place else "", "cyan"), translated(finding.message))
        table.add_row(Text(translated(word(finding.severity)), SEVERITY_STYLES[finding.severity]), message)
    return table
