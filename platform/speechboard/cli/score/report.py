"""A result as tables and findings, for a person at a terminal."""

import io
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from speechboard_scoring import Finding, Result
from speechboard_scoring.evaluation import Values
from speechboard_scoring.metrics import Metric
from speechboard_scoring.task import get_task

if TYPE_CHECKING:
    from speechboard.cli.score.uncertainty import Gap, Uncertainty
    from speechboard_scoring.resampling import Interval

TOO_FEW = "too few to tell"
SLICE_ROWS_SHOWN = 40
SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", None: ""}


def print_report(result: Result, options: Mapping[str, object], uncertainty: "Uncertainty | None") -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show Chinese
    # Ids and messages hold users' text, which must never act as markup.
    console = Console(markup=False, emoji=False, highlight=False)
    task = get_task(result.task)
    console.print(Text.assemble((task.title, "bold"), (f"  {result.task}", "dim")), end="\n\n")

    if result.valid:
        declared = task.metrics(task.parse_options(options))
        metrics = [metric for metric in declared if result.metrics[metric.key] is not None]
        for name, rows in result.slices.items():
            console.print(_slice_table(name, rows, metrics), "")
        # The totals and the findings come last, where the eye lands.
        intervals = uncertainty.intervals if uncertainty else None
        console.print(_totals_table(result.metrics, metrics, task.ranking_metric, intervals or {}), "")
        if uncertainty:
            gaps = uncertainty.comparison or {}
            if gaps:
                console.print(_comparison_table(gaps, metrics), "")
            if None in [*(intervals or {}).values(), *(gap.interval for gap in gaps.values())]:
                console.print(f"{TOO_FEW.capitalize()}. {uncertainty.why_too_few}", style="dim", end="\n\n")
        if absent := [metric.label for metric in declared if metric not in metrics]:
            console.print(f"Not computed: {', '.join(absent)}.", style="dim", end="\n\n")
    if result.findings:
        console.print(_findings_table(result.findings), "")
    if result.valid:
        console.print(Text.assemble(("Scored.", "bold green"), (f" {result.signature}", "dim")), soft_wrap=True)
    else:
        console.print(Text.assemble(("Not scored.", "bold red"), " Fix the errors and run again."))


def _totals_table(
    values: Values, metrics: Sequence[Metric], ranking_metric: str, intervals: Mapping[str, "Interval | None"]
) -> Table:
    table = _table("Total")
    table.add_column("Score", justify="right")
    if intervals:
        table.add_column("95% interval", justify="right")
    table.add_column(style="dim")
    for metric in metrics:
        ranks = metric.key == ranking_metric
        note = ", ".join(filter(None, [DIRECTIONS[metric.better], "ranks the board" if ranks else ""]))
        cells = [_heading(metric), metric.format(values[metric.key])]
        if intervals:
            cells.append(_span(metric, intervals[metric.key]) if metric.key in intervals else "")
        table.add_row(*cells, note, style="bold" if ranks else None)
    return table


def _comparison_table(gaps: Mapping[str, "Gap"], metrics: Sequence[Metric]) -> Table:
    table = _table("Compared")
    for heading in ("Other", "Difference", "95% interval", "p"):
        table.add_column(heading, justify="right")
    table.add_column("This one is")
    table.caption = "A difference is this submission minus the other."
    for metric in metrics:
        if gap := gaps.get(metric.key):
            table.add_row(
                _heading(metric),
                metric.format(gap.other),
                metric.format(gap.difference),
                _span(metric, gap.interval),
                "–" if gap.p_value is None else f"{gap.p_value:.3f}",
                _verdict(metric, gap),
            )
    return table


def _span(metric: Metric, interval: "Interval | None") -> str:
    return " to ".join(map(metric.format, interval)) if interval else TOO_FEW


def _verdict(metric: Metric, gap: "Gap") -> str:
    if gap.interval is None:
        return "–"
    low, high = gap.interval
    if low <= 0 <= high:
        return "not clearly different"
    return "better" if (low > 0) == (metric.better == "higher") else "worse"


def _slice_table(name: str, rows: Mapping[str, Values], metrics: Sequence[Metric]) -> Table:
    table = _table(f"By {name}")
    for metric in metrics:
        table.add_column(_heading(metric), justify="right")
    for label, values in list(rows.items())[:SLICE_ROWS_SHOWN]:
        shown = label if label.isprintable() else repr(label)
        table.add_row(shown, *(metric.format(values[metric.key]) for metric in metrics))
    if len(rows) > SLICE_ROWS_SHOWN:
        table.caption = f"{len(rows) - SLICE_ROWS_SHOWN:,} more with --json"
    return table


def _findings_table(findings: Sequence[Finding]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for finding in findings:
        place = ":".join(str(part) for part in (finding.file, finding.line) if part)
        message = Text.assemble((f"{place}\n" if place else "", "cyan"), finding.message)
        table.add_row(Text(finding.severity, SEVERITY_STYLES[finding.severity]), message)
    return table


def _table(first_heading: str) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim")
    table.add_column(first_heading, overflow="fold")
    return table


def _heading(metric: Metric) -> str:
    return f"{metric.label} %" if metric.percent else metric.label
