"""The task reads what a program wrote: for the example as its reference, and for a team's file as its submission."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from speechboard_scoring.files import File
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, joined, sentences
from speechboard_scoring.messages.findings import Findings, Unreadable, quote, some_of
from speechboard_scoring.options import UsageError
from speechboard_scoring.reporting import Report, StoredDetails, worst_first
from speechboard_scoring.statistics.marks import Marks, row_marks
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.task import Task, plain_cells
from speechboard_scoring.tasks.program.metrics import ROW_COUNT, TOTAL, agrees, metric_of
from speechboard_scoring.tasks.program.options import GROUP, ITEM, Column, ProgramOptions
from speechboard_scoring.tasks.program.output import ITEMS, SCORES, Row, read_items, read_totals
from speechboard_scoring.tasks.program.program import Program

if TYPE_CHECKING:
    import pandas as pd

Rows = Mapping[str, Row]

WHOLE = "all"  # A program without items has this one row.
_UNKNOWN = Column(key="score", label=Message("Score"), better="higher")


class Inputs(BaseModel):
    items: list[str]


class ProgramTask(Task[ProgramOptions, Rows, Inputs, Row]):
    """`get_task` gives one without a program, which knows its options and scores nothing."""

    name = "program"
    title = Message("Your own scoring program")
    version = 1
    file_help = Message("Upload what the challenge's pages ask for, as one file or a zip.")
    options_type = ProgramOptions
    inputs_type = Inputs
    group_noun = Message("group that the program names")
    item_noun = Message("item")

    def __init__(self, program: Program | None = None) -> None:
        self.program = program
        self.columns = program.columns if program else []
        self.fields = program.item_fields if program else []
        self.ranking_metric = next((column.key for column in self.columns if column.better != "neither"), "")

    def file_help_under(self, options: ProgramOptions) -> str:
        if self.program is None:
            return self.file_help
        names = [f"`{name}`" for name in self.program.layout.names if "`" not in name]
        reads = Message("The scoring program reads {names}.", names=joined(names)) if names else ""
        return self.program.metadata.file_help or sentences(self.file_help, reads)

    def metrics(self, options: ProgramOptions) -> list[Metric]:
        return [metric_of(column) for column in self.columns or options.metrics or [_UNKNOWN]]

    def averaged_metrics(self, options: ProgramOptions, group_noun: str = "") -> list[Metric]:
        """A total has no parts to average."""
        pairs = zip(self.metrics(options), super().averaged_metrics(options, group_noun), strict=True)
        return [plain if plain.is_total else averaged for plain, averaged in pairs]

    def read_reference(self, files: Sequence[File], options: ProgramOptions, findings: Findings) -> Rows:
        return self._read(files, findings)

    def inputs(self, reference: Rows) -> Inputs:
        return Inputs(items=list(reference))

    def item_ids(self, inputs: Inputs) -> Iterable[str]:
        return inputs.items

    def example(self, inputs: Inputs) -> None:
        """Only the organizer knows the format, so the setup comes with its example."""

    def check(self, files: Sequence[File], inputs: Inputs, options: ProgramOptions, findings: Findings) -> Rows:
        rows = self._read(files, findings)
        if findings.has_errors:
            return rows
        # With rows for the answered items alone, a team would gain by leaving the hard ones out.
        rule = Message("It must write a row for each item of the reference, answered or not.")
        if lacking := [item for item in inputs.items if item not in rows]:
            fault = Message("Unlike for its example, the program wrote no row for {items}", items=some_of(lacking))
            findings.error("missing-rows", sentences(fault, rule), ITEMS)
        if unknown := sorted(rows.keys() - set(inputs.items)):
            fault = Message("Unlike for its example, the program wrote a row for {items}", items=some_of(unknown))
            findings.error("unknown-rows", sentences(fault, rule), ITEMS)
        return rows

    def score(self, reference: Rows, answers: Rows, options: ProgramOptions, hooks: Hooks) -> pd.DataFrame:
        """With no answers, the rows are the example's. The groups always are, so that draws can be paired."""
        import pandas as pd

        table = pd.DataFrame([(answers or reference)[item] for item in reference])
        return table.assign(group=[str(row[GROUP]) for row in reference.values()])

    def report(self, statistics: pd.DataFrame, options: ProgramOptions) -> Report:
        import pandas as pd

        rows = _without_totals(statistics)
        counts = [name for name in self.fields if (rows[name] % 1 == 0).all() and rows[name].abs().max() < 1e15]
        rows = rows.astype(dict.fromkeys(counts, int))
        if rows[ITEM].equals(rows[GROUP]):
            rows = rows.drop(columns=GROUP)
        column = next((each for each in self.columns if each.item_fields and each.better != "neither"), None)
        if column is None:
            return Report(rows)
        values = statistics[column.item_fields[0]] / (statistics[column.ratio[1]] if column.ratio else 1)
        return Report(worst_first(rows, pd.Series(-direction(metric_of(column)) * values)))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        """Totals are repeated in each row, where one changed answer would change them all."""
        column = next((each for each in self.columns if each.item_fields and each.better != "neither"), None)
        losses = self.item_losses(statistics, metric_of(column) if column else metric)
        return row_marks(_without_totals(statistics), losses)

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        return {name: cell for name, cell in super().item_facts(row).items() if not name.startswith(TOTAL)}

    def item_records(self, statistics: pd.DataFrame, options: ProgramOptions) -> list[dict[str, object]]:
        return plain_cells(_without_totals(statistics)).to_dict("records") if self.fields else []  # type: ignore[return-value]

    def queue(self, options: ProgramOptions) -> str:
        return self.program.metadata.queue if self.program else "score"

    def library_versions(self, options: ProgramOptions) -> dict[str, str]:
        return self.program.environment.versions if self.program and self.program.environment else {}

    def signature_parts(self, options: ProgramOptions) -> dict[str, object]:
        if not (self.program and self.program.environment):
            return {}
        parts = {"sha256": self.program.digest[:16], "environment": self.program.environment.digest[:8]}
        if sources := "\n".join(sorted(column.source for column in self.columns if column.source)):
            parts["metrics"] = hashlib.sha256(sources.encode()).hexdigest()[:8]
        return dict(parts)

    def _read(self, files: Sequence[File], findings: Findings) -> Rows:
        import pandas as pd

        if self.program is None:
            raise UsageError(Message("The task program needs --program, and no other task takes it."))
        by_name = {file.name: file for file in files}
        scores = next(by_name[name] for name in SCORES if name in by_name)
        totals = read_totals(scores, self.columns, findings)
        if self.fields and ITEMS not in by_name:
            message = Message("The program wrote no {file}, which a mean or a ratio needs.", file=ITEMS)
            raise Unreadable(message, code="no-items")
        whole: dict[str, Row] = {WHOLE: {ITEM: WHOLE, GROUP: WHOLE}}
        rows = read_items(by_name[ITEMS], self.fields, findings) if self.fields else whole
        if findings.has_errors:
            return rows
        table = pd.DataFrame({name: [row[name] for row in rows.values()] for name in self.fields})
        repeated: Row = {}
        for metric in map(metric_of, self.columns):
            total = totals[metric.key]
            if metric.is_total:
                repeated |= {ROW_COUNT: len(rows), TOTAL + metric.key: None if total is None else float(total)}
            elif not agrees(metric, from_items := metric.of(table), total):
                message = Message(
                    "The program wrote {total} for {key}, but its rows in {file} give {value}. "
                    "Correct the program, or the metric's mean or ratio.",
                    total="null" if total is None else total,
                    key=quote(metric.key),
                    file=ITEMS,
                    value="null" if from_items is None else f"{from_items:.10g}",
                )
                findings.error("totals-disagree", message, scores.name, example=quote(metric.key))
        for row in rows.values() if repeated else ():
            row |= repeated
        return rows


def _without_totals(statistics: pd.DataFrame) -> pd.DataFrame:
    return statistics[[name for name in statistics.columns if not name.startswith(TOTAL)]]
