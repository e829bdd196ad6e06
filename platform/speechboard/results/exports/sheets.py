"""The sheet of a board, and that of an overview table."""

import hashlib
import re
from functools import reduce

from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge
from speechboard.display.sheets import Origin, Sheet, SheetRow, board_cells
from speechboard.results.boards.board import BENCHMARK, standing_of
from speechboard.results.boards.overview import Overview
from speechboard.results.boards.view import ALL_METRICS, View
from speechboard.results.visibility import Access, access

MAX_SLUG = 40


def board_sheet(allowed: Access, view: View, *, all_metrics: bool = False) -> Sheet:
    """With `all_metrics`, the sheet also has the metrics that a heat map would push aside."""
    board, heat = view.board, view.heat
    metrics = board.columns if all_metrics else view.columns
    columns, rows = board_cells(board.rows + board.late, metrics, heat)
    phase = board.phase
    return Sheet(
        stem=_stem(view),
        title=board_title(view),
        columns=columns,
        rows=rows,
        origins=origins_of(allowed),
        is_board=True,
        slice=view.slice_key,
        questions={question.slug: question.title for question in board.questions},
        where=board.where,
        standing=standing_of(phase, is_benchmark=board.is_benchmark),
        sorted_by=view.sort.label if view.sort else "",
        what_is_drawn=board.what_is_drawn if any(row.interval or row.rank_range for row in rows) else "",
        ranking=board.ranking,
    )


def _stem(view: View) -> str:
    """Each view has its own, since a paper may hold several: it names the file, and labels the table in LaTeX."""
    board, phase = view.board, view.board.phase
    slugs = [part.slug for part in (phase.challenge, phase.task.track, phase.task, phase)]
    texts = [BENCHMARK] if board.is_benchmark else []
    if view.slice:
        texts.append("all metrics" if view.slice == ALL_METRICS else view.slice)
    elif view.whole.by:
        texts.append(f"by {view.whole.by}")
    texts += [text for declared in board.where.items() for text in declared]
    texts += [f"sorted by {view.sort.key}"] if view.sort else []
    return "-".join([*slugs, *map(_slug, texts)])


def _slug(text: str) -> str:
    """A digest keeps apart the texts that lose something here, such as "C++" and "C#", or "-5 dB" and "5 dB"."""
    slug = "-".join(re.findall(r"\w+", text))[:MAX_SLUG]
    if slug == re.sub(":? ", "-", text):
        return slug
    return f"{slug}-{hashlib.sha256(text.encode()).hexdigest()[:6]}".lstrip("-")


def board_title(view: View) -> str:
    phase = view.board.phase
    titles = [part.local.title for part in (phase.challenge, phase.task.track, phase.task, phase)]
    titles += [_("permanent benchmark")] if view.board.is_benchmark else []
    parts: list[str] = list(filter(None, [*titles, view.slice_key, view.board.condition]))
    return reduce(lambda title, subtitle: _("{title}, {subtitle}").format(title=title, subtitle=subtitle), parts)


def overview_sheet(viewer: Viewer, challenge: Challenge, table: Overview) -> Sheet:
    return Sheet(
        stem=f"{challenge.slug}-{table.slug}",
        title=", ".join(filter(None, [challenge.title, table.title, table.subtitle])),
        columns=table.columns,
        rows=[SheetRow(line.name, line.cells, sources=line.sources) for line in table.lines],
        origins=[each for setup in table.setups for each in origins_of(access(viewer, setup.phase, as_public=True))],
        is_board=False,
        note=table.note,
    )


def origins_of(allowed: Access) -> list[Origin]:
    phase, setup = allowed.phase, allowed.phase.active_setup
    if setup is None:
        return []
    standing = standing_of(phase, is_benchmark=allowed.is_benchmark)
    return [Origin(phase.path, allowed.subset(setup), setup.signature, allowed.reference_sha256, standing)]
