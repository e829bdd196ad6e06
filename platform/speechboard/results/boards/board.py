"""A phase's leaderboard, derived from the evaluations of its active setup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from speechboard.challenges.models import Phase, Question, Setup
from speechboard.display.labels import clauses, titled
from speechboard.display.ranking import Ranking
from speechboard.display.rows import BASELINE, COUNTED, LATE, SUBSETS, UNDESCRIBED, ScoredRow
from speechboard.results.boards.counting import baseline_takes_part, benchmark_roles, roles
from speechboard.results.boards.filters import declares, usual_spelling
from speechboard.results.boards.scores import shown_evaluations
from speechboard.results.visibility import Access
from speechboard.submissions.models import Declaration, Evaluation, SystemLinks
from speechboard.teams.descriptions import described_teams
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message, translated
from speechboard_scoring.statistics import board_slices
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import merit

ORGANIZERS = Message("Organizers")  # The baselines' team is made with this name.
FINAL, PROVISIONAL = Message("final"), Message("provisional")
BENCHMARK = "benchmark"  # A query names the permanent benchmark by this.


def standing_of(phase: Phase, *, is_benchmark: bool = False) -> str:
    """A benchmark can always gain a row."""
    return FINAL if not is_benchmark and phase.is_final else PROVISIONAL


@dataclass(kw_only=True)
class Row(ScoredRow):
    team_id: int
    affiliation: str
    received_at: datetime
    certified: bool


@dataclass(frozen=True)
class Board:
    phase: Phase
    subset: str | None  # It is None while scores are hidden.
    columns: list[Metric]  # The ranking metric comes first.
    rows: list[Row]
    late: list[Row]
    ranking: Ranking
    # Each column has its keys of `Row.slices` here, with their values.
    slices: dict[str, dict[str, str]] = field(default_factory=dict)
    by: str = ""  # The heat map shows this column, or by default the first.
    questions: list[Question] = field(default_factory=list)  # `Row.declarations` answers these.
    where: dict[str, str] = field(default_factory=dict)  # All rows of a filtered board have declared this.
    what_is_drawn: str = ""
    has_ratings: bool = False
    is_benchmark: bool = False

    @property
    def is_certified(self) -> bool:
        with_rank = [row for row in self.rows if row.rank]
        return bool(with_rank) and all(row.certified for row in with_rank)

    @property
    def standing(self) -> str:
        """Says what kind of scores it has, for places where they stand beside those of other boards."""
        state = translated(standing_of(self.phase, is_benchmark=self.is_benchmark))
        if self.subset not in SUBSETS:
            return state
        return _("{state}, {subset}").format(state=state, subset=translated(SUBSETS[self.subset]))

    @property
    def has_rule(self) -> bool:
        return bool(self.ranking.rule.keys)

    @property
    def opens_on_metrics(self) -> bool:
        """A heat map would push aside the values that mean ranks come from, and any ratings."""
        return self.ranking.by_categories or self.has_ratings

    @property
    def leaders(self) -> list[Row]:
        return [row for row in self.rows if row.rank == 1]

    @property
    def slice_column(self) -> str:
        return self.by or next(iter(self.slices), "")

    @property
    def slice_values(self) -> dict[str, str]:
        """Returns the values of the heat map's column, by key."""
        return self.slices.get(self.slice_column, {})

    def column_of(self, key: str) -> str | None:
        return next((name for name, values in self.slices.items() if key in values), None)

    def broken_down_by(self, column: str) -> "Board":
        return replace(self, by=column) if column in self.slices else self

    def of_slice(self, value: str) -> "Board":
        """Returns the same systems, ranked on one value of the slice alone."""
        rows = [
            replace(row, metrics=row.slices.get(value), slices={}, interval=None, rank_range=None, rating_intervals={})
            for row in self.rows
        ]
        ranking = self.ranking.among(rows)
        rows = ranking.ranked(rows)
        return replace(self, ranking=ranking, columns=ranking.columns(rows), rows=rows, late=[], slices={}, by="")

    def declaring(self, wanted: Mapping[str, str]) -> "Board":
        """Returns the rows that have declared these values, ranked among themselves."""
        if not wanted:
            return self
        asked = [(each, wanted[each.slug]) for each in self.questions if each.slug in wanted]
        rows, late = (
            [replace(row, rank_range=None) for row in part if all(declares(row, *each) for each in asked)]
            for part in (self.rows, self.late)
        )
        where = {question.slug: usual_spelling(self.rows + self.late, question, value) for question, value in asked}
        return replace(self, rows=self.ranking.ranked(rows) if self.subset else rows, late=late, where=where)

    @property
    def condition(self) -> str:
        """Describes the board's filter in the reader's language."""
        asked = [each for each in self.questions if each.slug in self.where]
        parts = [titled(each.local.title, each.reply_label(self.where[each.slug])) for each in asked]
        return translated(clauses(parts))

    def sorted_by(self, metric: Metric) -> "Board":
        rows, late = (
            sorted(part, key=lambda row: -merit(metric, row.score(metric.key))) for part in (self.rows, self.late)
        )
        return replace(self, rows=rows, late=late)


def build_board(access: Access, setup: Setup | None = None) -> Board:
    """Builds the board of the active setup, unless another is given for a preview."""
    phase, setup = access.phase, setup or access.phase.active_setup
    subset, role_of = access.subset(setup), (benchmark_roles if access.is_benchmark else roles)(phase, setup)
    by_id = shown_evaluations(setup, role_of, access.is_benchmark) if setup else {}
    rows = _rows(access, by_id, role_of)
    evaluations = {each.submission_id: each for each in by_id.values()}
    questions = access.public_questions()
    _add_declarations(rows, questions)
    if access.is_benchmark:
        _add_links(access, rows)
    elif phase.is_revealed and phase.challenge.requires_description:
        # Descriptions often come last, so an organizer's earlier view that waited for them would rank nobody.
        described = described_teams(phase)
        for row in rows:
            if row.role == COUNTED and row.team_id not in described:
                row.role = UNDESCRIBED
    rule, metrics = phase.task.rule, access.declared_metrics(setup)
    if subset is None:
        listed = sorted((row for row in rows if row.role == COUNTED), key=lambda row: row.team.casefold())
        return Board(phase, None, [], listed, [], Ranking.of(rule, metrics, []), questions=questions)
    ranking = Ranking.of(rule, metrics, rows)
    ranking.apply_thresholds(rows)
    on_time, late = (
        ranking.ranked([row for row in rows if (row.role == LATE) == is_late]) for is_late in (False, True)
    )
    ranking.add_rank_ranges(on_time, lambda row, key: access.draws(evaluations[row.submission_id], key))
    ranking_key, ratings = ranking.metric.key, access.ratings(setup) if setup else {}
    for row in rows:
        row.interval = access.intervals(evaluations[row.submission_id]).get(ranking_key)
    drawn = ratings[ranking_key].what_is_drawn if ranking_key in ratings else setup and setup.what_is_drawn.get(subset)
    # Ratings are not broken down, so a board that they alone rank has no slices.
    keys = {key for row in on_time for key, values in row.slices.items() if ranking_key in values}
    scorer = phase.task.scorer
    slices = board_slices.by_column(keys, scorer.board_slice, setup.board_slices if setup else [])
    return Board(
        phase,
        subset,
        ranking.columns(rows),
        on_time,
        late,
        ranking,
        {name: {key: scorer.slice_value(name, value) for key, value in each.items()} for name, each in slices.items()},
        questions=questions,
        what_is_drawn=drawn or "",
        has_ratings=bool(ratings),
        is_benchmark=access.is_benchmark,
    )


def _rows(access: Access, evaluations: Mapping[int, Evaluation], role_of: Mapping[int, str]) -> list[Row]:
    rule = access.phase.task.rule
    teams = Team.objects.filter(challenge=access.phase.challenge)
    # Hundreds of model instances would take as long as all the rest.
    named: Any = teams.values_list("pk", "name", "alias", "affiliation", "is_baseline", named=True)
    team_of, rows = {team.pk: team for team in named}, []
    facts = ("submission__team", "submission__system_name", "submission__received_at", "certification__agrees")
    found = Evaluation.objects.filter(pk__in=role_of).values_list("pk", *facts, "submission__is_late")
    for pk, team_id, system, received_at, agrees, is_late in found:
        evaluation, team = evaluations[pk], team_of[team_id]
        name = access.name_of(team)
        rows.append(
            Row(
                team_id=team_id,
                team=ORGANIZERS if team.is_baseline and name == ORGANIZERS else name or team.alias,
                affiliation=team.affiliation if name else "",
                system=system if name else "",
                role=role_of[pk],
                submission_id=evaluation.submission_id,
                received_at=received_at,
                metrics=access.metrics(evaluation),
                slices=access.slices(evaluation),
                interval=None,
                rating_intervals=access.rating_intervals(evaluation),
                takes_part=role_of[pk] == BASELINE and baseline_takes_part(access.phase, rule, received_at),
                certified=agrees is True,
                is_late=is_late,
            )
        )
    return rows


def _add_links(access: Access, rows: Sequence[Row]) -> None:
    """A paper names its authors, so an anonymous board has only the baselines' links."""
    by_id = {row.submission_id: row for row in rows if access.sees_names or row.role == BASELINE}
    for links in SystemLinks.objects.filter(submission__in=by_id):
        given = {"paper": links.paper_url, "code": links.code_url}
        by_id[links.submission_id].links = {name: url for name, url in given.items() if url}


def _add_declarations(rows: Sequence[Row], questions: Sequence[Question]) -> None:
    by_id = {row.submission_id: row for row in rows if questions}
    declarations = Declaration.objects.filter(submission__in=by_id, question__in=questions)
    for submission_id, slug, value in declarations.values_list("submission", "question__slug", "value"):
        by_id[submission_id].declarations[slug] = value
