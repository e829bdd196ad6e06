"""Systems by tracks: the boards of one task and phase, side by side across a challenge's tracks."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Phase, Setup, Track, TrackTask
from speechboard.display.rows import BASELINE, CONTRASTIVE, UNDESCRIBED, UNQUALIFIED
from speechboard.display.sheets import Column, RankedScore, why_unranked
from speechboard.results.boards.board import FINAL, PROVISIONAL, Board
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.overall import (
    Scope,
    missing_board_rule,
    overall_metric,
    overall_parts,
    overall_problem,
    overall_standings,
)
from speechboard.results.visibility import access
from speechboard_scoring.messages import translated
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import Values


@dataclass
class Line:
    name: str
    cells: list[RankedScore]
    sources: dict[str, str] = field(default_factory=dict)  # A published line has its citations here, with their URLs.
    team_id: int | None = None
    is_baseline: bool = False


@dataclass(frozen=True)
class Overview:
    """Its titles are in the language in which it was made."""

    title: str
    subtitle: str
    columns: list[Column]
    lines: list[Line]
    slug: str  # It is unique among a challenge's tables.
    setups: list[Setup]  # These gave the columns. Published results have none.
    why_withheld: str = ""
    note: str = ""  # It says what a missing board costs in an overall ranking.
    base_titles: list[str] = field(default_factory=list)  # Downloads show these, and no translations.

    @property
    def caption(self) -> str:
        return _("{title}, {subtitle}").format(title=self.title, subtitle=self.subtitle or _("published results"))

    def first_lines(self, most: int, own_team: int) -> list[Line]:
        """Returns the best of every column, with all who share its first place, and the reader's own."""
        shown = set(range(most))
        for column in range(len(self.columns)):
            ranks = sorted((rank, at) for at, line in enumerate(self.lines) if (rank := line.cells[column].rank))
            shown |= {at for place, (rank, at) in enumerate(ranks) if place < most or rank == 1}
        return [line for at, line in enumerate(self.lines) if at in shown or line.team_id == own_team]


def scored_tables(viewer: Viewer, challenge: Challenge) -> list[Overview]:
    """Returns a table for each task and phase whose scores are shown. Tracks are matched by those slugs."""
    accesses = [access(viewer, phase, as_public=True) for phase in Phase.objects.of([challenge])]
    board_of = {
        each.phase: current_board(each) for each in accesses if each.sees_board and each.subset(each.phase.active_setup)
    }
    phases = [each.phase for each in accesses]
    groups: dict[tuple[str, str, str], list[Phase]] = defaultdict(list)
    for each in phases:
        groups[each.task.kind, each.task.slug, each.slug].append(each)
    tables = []
    for (_kind, task, phase), group in groups.items():
        # The table is named after its first board, even a hidden one, so that a reveal changes no link.
        slug = f"{task}-{phase}-{group[0].pk}"
        if shown := [board_of[each] for each in group if each in board_of and board_of[each].rows]:
            tables.append(replace(_scored_table(shown), slug=slug))
    scopes: list[Scope] = [challenge, *challenge.tracks.all()]
    overall = []
    for scope in scopes:
        weighted = overall_parts(scope, phases)
        if scope.overall and not overall_problem(scope, phases) and all(each in board_of for each in weighted):
            overall.append(_overall_table(scope, [board_of[each] for each in weighted]))
    return [*(table for table in overall if table.lines or table.why_withheld), *tables]


def published_tables(challenge: Challenge) -> list[Overview]:
    groups: dict[Hashable, list[TrackTask]] = defaultdict(list)
    tasks = TrackTask.objects.filter(track__challenge=challenge).select_related("track")
    for task in tasks.prefetch_related("published_results"):
        if task.published_results.all():
            groups[task.kind, task.slug].append(task)
    return [_published_table(tasks) for tasks in groups.values()]


def _scored_table(boards: list[Board]) -> Overview:
    columns = [
        Column(b.phase.task.track.local.title, b.columns[0], b.phase.get_absolute_url(), b.standing, b.phase.is_final)
        for b in boards
    ]
    # The key is the team, and for a baseline also its system, as anyone can choose a name.
    lines: dict[tuple[int, str], Line] = {}
    for index, board in enumerate(boards):
        for row in board.rows:
            if row.role == CONTRASTIVE:
                continue
            is_baseline = row.role == BASELINE
            name = _baseline_name(row.system) if is_baseline else row.team
            blank = Line(name, [RankedScore()] * len(boards), team_id=row.team_id, is_baseline=is_baseline)
            line = lines.setdefault((row.team_id, row.system if is_baseline else ""), blank)
            note = why_unranked(row.role) if row.role in (UNDESCRIBED, UNQUALIFIED) else ""
            line.cells[index] = replace(_cell(columns[index].metric, row.metrics, row.rank), note=note)
    ordered = sorted(lines.values(), key=lambda line: [cell.rank or float("inf") for cell in line.cells])
    first, setups = boards[0].phase, [board.phase.active_setup for board in boards if board.phase.active_setup]
    base_titles = [first.task.title, first.title, *(board.phase.task.track.title for board in boards)]
    base_titles += [system for _team, system in lines]
    return Overview(first.task.local.title, first.local.title, columns, ordered, "", setups, base_titles=base_titles)


def _baseline_name(system: str) -> str:
    return _("{system} (baseline)").format(system=system) if system else _("Unnamed (baseline)")


def _overall_table(scope: Scope, boards: list[Board]) -> Overview:
    parts, metric = _scored_table(boards), overall_metric(scope, boards)
    line_of, standings = {line.team_id: line for line in parts.lines}, overall_standings(scope, boards)
    lines = [
        replace(line_of[team], cells=[RankedScore(metric.format(value), rank, value), *line_of[team].cells])
        for team, (rank, value) in standings.items()
    ]
    unranked = (line for line in parts.lines if line.team_id not in standings and any(c.note for c in line.cells))
    lines += [replace(line, cells=[RankedScore(), *line.cells]) for line in unranked]
    tasks = [board.phase.task for board in boards]
    titles, base_titles = [task.local.title for task in tasks], [task.title for task in tasks]
    if isinstance(scope, Track):
        title, slug = _("{track}, overall").format(track=scope.local.title), f"overall-{scope.slug}"
        base_titles.append(scope.title)
    else:
        title, slug = _("Overall ranking"), "overall"
        titles = [_("{track}, {task}").format(track=task.track.local.title, task=task.local.title) for task in tasks]
        base_titles += [task.track.title for task in tasks]
    columns = [replace(column, title=each) for column, each in zip(parts.columns, titles, strict=True)]
    weights = [f"{board.phase.overall_weight:g}" for board in boards]
    subtitle = _("equal weights") if len(set(weights)) == 1 else _("weights {ratio}").format(ratio=" : ".join(weights))
    phases = [board.phase for board in boards]
    is_final = all(phase.is_final for phase in phases)
    if any(phase.is_revealed for phase in phases) and not all(map(_shows_its_last_scores, phases)):
        why = _("Some of its boards are revealed and others are not yet. It appears again once all are.")
        return Overview(title, subtitle, [], [], slug, [], why_withheld=why)
    standing = translated(FINAL if is_final else PROVISIONAL)
    first = Column(pgettext("heading of a column", "Overall"), metric, standing=standing, is_final=is_final)
    note = missing_board_rule(scope, len(standings))
    return Overview(title, subtitle, [first, *columns], lines, slug, parts.setups, note=note, base_titles=base_titles)


def _shows_its_last_scores(phase: Phase) -> bool:
    return phase.is_revealed or (phase.state == "closed" and not phase.awaits_reveal)


def _published_table(tasks: list[TrackTask]) -> Overview:
    columns = [Column(task.track.local.title, task.metrics()[0]) for task in tasks]
    lines: dict[tuple[str, int], Line] = {}
    for index, task in enumerate(tasks):
        seen: Counter[str] = Counter()  # Two papers may report on a system of one name.
        for result in task.published_results.all():
            line = lines.setdefault(
                (result.system, seen[result.system]), Line(result.system, [RankedScore()] * len(tasks))
            )
            seen[result.system] += 1
            line.cells[index] = _cell(columns[index].metric, result.metrics)
            line.sources[result.source] = result.url
    first, base_titles = tasks[0], [tasks[0].title, *(task.track.title for task in tasks)]
    slug = f"{first.slug}-published-{first.pk}"
    return Overview(first.local.title, "", columns, list(lines.values()), slug, [], base_titles=base_titles)


def _cell(metric: Metric, values: Values | None, rank: int | None = None) -> RankedScore:
    value = (values or {}).get(metric.key)
    return RankedScore(metric.format(value), rank, value)
