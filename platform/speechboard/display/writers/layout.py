"""A sheet as people read it: rounded, with units, and in plain text that each writer escapes in its own way."""

from speechboard.display.labels import rank_span
from speechboard.display.rows import LATE
from speechboard.display.sheets import Column, Sheet
from speechboard_scoring.printing.layout import Printed, metric_heading


def printed_columns(sheet: Sheet) -> list[Printed]:
    rows = sheet.rows
    ranks = [Printed("Rank", [str(row.rank or "–") for row in rows])] if any(row.rank for row in rows) else []
    if any(row.rank_range for row in rows):
        ranks.append(Printed("Rank range", [rank_span(row.rank_range) if row.rank_range else "–" for row in rows]))
    names = [Printed("System" if sheet.is_published else "Team", [row.label for row in rows], is_number=False)]
    names = names if sheet.has_teams else []
    for heading, texts in (("System", [r.system for r in rows]), ("Source", ["; ".join(r.sources) for r in rows])):
        if any(texts):
            names.append(Printed(heading, texts, is_number=False))
    declared = [
        Printed(title, [row.declarations.get(slug, "–") for row in rows], is_number=False)
        for slug, title in sheet.questions.items()
    ]
    scores = [_scores(sheet, index, column) for index, column in enumerate(sheet.columns)]
    if any(row.interval for row in rows):
        shown = sheet.columns[0].metric.format
        texts = [f"[{shown(row.interval[0])}, {shown(row.interval[1])}]" if row.interval else "–" for row in rows]
        scores.insert(1, Printed("95% interval", texts))
    return ranks + names + scores + declared


def legend(sheet: Sheet) -> str:
    rows, sliced = sheet.rows, [column for column in sheet.columns if column.slice]
    notes = sorted({cell.note for row in rows for cell in row.cells} - {""})
    sentences = {
        f"The results are {sheet.standing}.": sheet.standing and sheet.columns,
        sheet.rule: sheet.rule,
        _about_slices(sliced) if sliced else "": sliced,
        f"Rows are sorted by {sheet.sorted_by}.": sheet.sorted_by,
        "The best of each column is in bold.": sheet.columns and rows,
        sheet.what_is_drawn or "Intervals are from a bootstrap.": any(row.interval or row.rank_range for row in rows),
        "A rank range holds the true rank with 95% confidence.": any(row.rank_range for row in rows),
        "Rows with a note in brackets take no rank.": any(row.label != row.name and not row.rank for row in rows),
        "Late systems were sent after the final scores were known.": any(row.role == LATE and row.rank for row in rows),
        "Ranks are in brackets.": not sheet.is_board and any(cell.rank for row in rows for cell in row.cells),
        f"A star marks a score that has no rank: {', or '.join(notes)}.": notes,
        "As their authors report them; not scored here.": sheet.is_published,
        "Scores are hidden.": not sheet.columns,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _about_slices(columns: list[Column]) -> str:
    first, last = columns[0], columns[-1]
    if first is last:
        return f"The column {first.title} gives {first.metric.label}."
    return f"The columns from {first.title} to {last.title} give {first.metric.label}."


def _scores(sheet: Sheet, index: int, column: Column) -> Printed:
    cells = [row.cells[index] for row in sheet.rows]
    texts = [f"{cell.text} ({cell.rank})" if cell.rank and not sheet.is_board else cell.text for cell in cells]
    texts = [f"{text} (*)" if cell.note else text for text, cell in zip(texts, cells, strict=True)]
    title = f"{column.title} ({column.standing})" if column.standing else column.title
    heading = column.title if column.slice else ": ".join(filter(None, [title, metric_heading(column.metric)]))
    return Printed(heading, texts, bold=frozenset(sheet.best(index)))
