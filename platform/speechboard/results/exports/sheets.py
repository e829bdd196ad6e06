"""The sheet of a board, and that of an overview table."""

from functools import reduce

from django.utils.text import slugify
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge
from speechboard.display.sheets import Origin, Sheet, SheetRow, board_cells
from speechboard.results.boards.board import BENCHMARK, standing_of
from speechboard.results.boards.overview import Overview
from speechboard.results.boards.view import View
from speechboard.results.visibility import Access, access


def board_sheet(allowed: Access, view: View, *, all_metrics: bool = False) -> Sheet:
    """With `all_metrics`, the sheet also has the metrics that a heat map would push aside."""
    board, heat = view.board, view.heat
    metrics = board.columns if all_metrics else view.columns
    columns, rows = board_cells(board.rows + board.late, metrics, heat)
    phase = board.phase
    slugs = [part.slug for part in (phase.challenge, phase.task.track, phase.task, phase)]
    slugs += [BENCHMARK] if board.is_benchmark else []
    return Sheet(
        stem="-".join(filter(None, [*slugs, *map(slugify, [view.slice_key or "", *board.where.values()])])),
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
    )


def origins_of(allowed: Access) -> list[Origin]:
    phase, setup = allowed.phase, allowed.phase.active_setup
    if setup is None:
        return []
    standing = standing_of(phase, is_benchmark=allowed.is_benchmark)
    return [Origin(phase.path, allowed.subset(setup), setup.signature, allowed.reference_sha256, standing)]
