"""Systems by tracks: the boards of one task and phase, side by side across a challenge's tracks."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Phase, Setup, Task
from speechboard.results.boards.board import Board
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.counting import BASELINE, CONTRASTIVE
from speechboard.results.boards.overall import overall_metric, overall_problem, overall_standings
from speechboard.results.visibility import access
from speechboard_scoring.evaluation import Values
from speechboard_scoring.metrics import Metric


@dataclass(frozen=True)
class Column:
    title: str
    metric: Metric
    url: str = ""


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    rank: int | None = None
    value: float | None = None


@dataclass
class Line:
    name: str
    cells: list[Cell]
    sources: dict[str, str] = field(default_factory=dict)  # of a published line: citation to URL


@dataclass(frozen=True)
class Table:
    title: str
    subtitle: str
    columns: list[Column]
    lines: list[Line]
    slug: str  # unique among a challenge's tables
    setups: list[Setup]  # behind the columns; empty for published results


def scored_tables(viewer: Viewer, challenge: Challenge) -> list[Table]:
    """A table for each task and phase whose scores are shown. Tracks are matched by those slugs."""
    boards = [current_board(access(viewer, phase, as_public=True)) for phase in Phase.objects.of([challenge])]
    groups: dict[Hashable, list[Board]] = defaultdict(list)
    for board in boards:
        if board.subset and board.rows:
            groups[board.phase.task.kind, board.phase.task.slug, board.phase.slug].append(board)
    tables = [_scored_table(group) for group in groups.values()]
    weighted = [board for board in boards if board.phase.overall_weight]
    is_defined = challenge.overall and not overall_problem(challenge, [board.phase for board in weighted])
    if (
        is_defined
        and all(board.subset for board in weighted)
        and (overall := _overall_table(challenge, weighted)).lines
    ):
        return [overall, *tables]
    return tables


def published_tables(challenge: Challenge) -> list[Table]:
    groups: dict[Hashable, list[Task]] = defaultdict(list)
    tasks = Task.objects.filter(track__challenge=challenge).select_related("track")
    for task in tasks.prefetch_related("published_results"):
        if task.published_results.all():
            groups[task.kind, task.slug].append(task)
    return [_published_table(tasks) for tasks in groups.values()]


def _scored_table(boards: list[Board]) -> Table:
    columns = [Column(b.phase.task.track.title, b.columns[0], b.phase.get_absolute_url()) for b in boards]
    lines: dict[str, Line] = {}
    for index, board in enumerate(boards):
        for row in board.rows:
            if row.role == CONTRASTIVE:
                continue
            name = f"{row.system or 'Unnamed'} (baseline)" if row.role == BASELINE else row.team
            line = lines.setdefault(name, Line(name, [Cell()] * len(boards)))
            line.cells[index] = _cell(columns[index].metric, row.metrics, row.rank)
    ordered = sorted(lines.values(), key=lambda line: [cell.rank or float("inf") for cell in line.cells])
    first, setups = boards[0].phase, [board.phase.active_setup for board in boards if board.phase.active_setup]
    return Table(first.task.title, first.title, columns, ordered, f"{first.task.slug}-{first.slug}-{first.pk}", setups)


def _overall_table(challenge: Challenge, boards: list[Board]) -> Table:
    parts, metric = _scored_table(boards), overall_metric(challenge, boards)
    cells = {line.name: line.cells for line in parts.lines}
    lines = [
        Line(team, [Cell(metric.format(value), rank, value), *cells[team]])
        for team, (rank, value) in overall_standings(challenge, boards).items()
    ]
    columns = [
        replace(column, title=f"{column.title}, {board.phase.task.title}")
        for column, board in zip(parts.columns, boards, strict=True)
    ]
    weights = [f"{board.phase.overall_weight:g}" for board in boards]
    note = "equal weights" if len(set(weights)) == 1 else f"weights {' : '.join(weights)}"
    return Table("Overall ranking", note, [Column("Overall", metric), *columns], lines, "overall", parts.setups)


def _published_table(tasks: list[Task]) -> Table:
    columns = [Column(task.track.title, task.metrics()[0]) for task in tasks]
    lines: dict[str, Line] = {}
    for index, task in enumerate(tasks):
        for result in task.published_results.all():
            line = lines.setdefault(result.system, Line(result.system, [Cell()] * len(tasks)))
            line.cells[index] = _cell(columns[index].metric, result.metrics)
            line.sources[result.source] = result.url
    return Table(tasks[0].title, "", columns, list(lines.values()), f"{tasks[0].slug}-published-{tasks[0].pk}", [])


def _cell(metric: Metric, values: Values | None, rank: int | None = None) -> Cell:
    value = (values or {}).get(metric.key)
    return Cell(metric.format(value), rank, value)
