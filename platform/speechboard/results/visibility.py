"""Who may see what. Whatever shows a score or a file to a person asks `access` first.

Code that ranks, draws or compares takes the subset from it, and then reads the evaluations itself.
"""

import re
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import pandas as pd
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, DataFile, FaqEntry, Feedback, Page, Phase, Question, Setup
from speechboard.challenges.screening import why_held
from speechboard.core.computed import for_boards, for_reports
from speechboard.core.jobs import Status
from speechboard.core.languages import Translatable
from speechboard.submissions.contest.reveal import publish_if_ready
from speechboard.submissions.evaluations import details, draws, statistics
from speechboard.submissions.models import Evaluation, Submission
from speechboard.submissions.ratings.scores import Rated, current_ratings
from speechboard.teams.models import Team
from speechboard.teams.registration import team_of, terms_to_accept
from speechboard_scoring.printing.analysis import Analysis
from speechboard_scoring.statistics import board_slices
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import Draws, Interval, resample
from speechboard_scoring.statistics.slicing import Values

DRAWS_BYTES = 10_000
RECOUNT_SECONDS = 5


@dataclass(frozen=True)
class Access:
    """What one viewer may see of one phase, now."""

    viewer: Viewer
    phase: Phase
    team: Team | None  # This is the viewer's own.
    is_organizer: bool
    sees_all: bool  # The viewer is an organizer, in a view that is not for passing on.
    trial_ratings: Mapping[str, Rated] | None = None  # A preview puts these in place of the phase's.
    is_benchmark: bool = False  # Its boards are the permanent benchmark, and not the contest's result.

    @property
    def cache_key(self) -> Hashable:
        """Viewers with the same key see the same board page, apart from the marks on their own team's rows."""
        phase = self.phase
        # A phase opens, closes and passes its reveal by the clock, with no write that would renew its revision.
        version = phase.pk, phase.revision, phase.state, phase.is_past_reveal, phase.is_revealed
        rights = self.is_organizer, self.sees_all, self.may_have_example, self.sees_team_pages, self.is_reviewer
        return version, rights, self.has_left_contest

    @property
    def has_left_contest(self) -> bool:
        """The viewer's team is withdrawn, declined or disqualified, so no page invites it to submit."""
        return self.team is not None and not self.team.takes_part

    @property
    def page_key(self) -> Hashable:
        """While results wait, a page counts the awaited uploads, which come and go with no write to the phase."""
        return self.cache_key, self.phase.results_wait and time.monotonic() // RECOUNT_SECONDS

    @cached_property
    def is_reviewer(self) -> bool:
        """This adds a tab to the page, and no right to a score."""
        return self.team is None and self.phase.challenge.is_reviewed_by(self.viewer)

    @property
    def sees_board(self) -> bool:
        """This covers who has submitted, and all that is made from the board's rows."""
        return not self.phase.participants_only or self.sees_team_pages

    def of_benchmark(self) -> "Access":
        """Nobody has rated the late systems, so a benchmark has no ratings at all."""
        return replace(self, is_benchmark=True, trial_ratings={})

    @cached_property
    def sees_team_pages(self) -> bool:
        return self.is_organizer or _is_admitted(self.viewer, self.team)

    @property
    def pages(self) -> QuerySet[Page]:
        return _pages(self.phase.challenge, self.sees_team_pages)

    @property
    def sees_final(self) -> bool:
        return self.sees_all or self.phase.is_revealed

    @property
    def sees_slices(self) -> bool:
        """Before the reveal, slices would help to probe a hidden test set."""
        return self.sees_final or self.phase.feedback == Feedback.FULL

    @cached_property
    def sees_names(self) -> bool:
        return self.sees_all or not self.phase.challenge.anonymous

    @property
    def reference_sha256(self) -> str | None:
        """The hash is withheld with the reference, which could be found from it by trying a few possible answers."""
        phase, setup = self.phase, self.phase.active_setup
        if setup is None:
            return None
        is_shown = phase.feedback == Feedback.FULL and not setup.has_split and phase.state != "upcoming"
        return setup.reference_sha256 if self.sees_all or is_shown or phase.has_released_items else None

    def subset(self, setup: Setup | None) -> str | None:
        """Returns whose metrics are shown: `all`, `public`, `private`, or None for no score at all."""
        return final_subset(setup) if self.sees_final else feedback_subset(self.phase, setup)

    @cached_property
    def may_have_example(self) -> bool:
        """The example lists the test set's ids, so only those who get the data may have it."""
        phase = self.phase
        admitted = phase.challenge.registration == Challenge.Registration.OPEN or (
            self.team is not None and self.team.is_approved and self.team.is_in(phase.task.track)
        )
        is_held = phase.active_setup is not None and phase.active_setup.is_held
        return self.is_organizer or (admitted and not (is_held or phase.opens_later))

    @cached_property
    def has_example(self) -> bool:
        has_one = self.phase.active_setup is not None
        return has_one and self.may_have_example and (self.is_organizer or self.phase.shares_example)

    def sees_program_output(self, evaluation: Evaluation) -> bool:
        """This covers a scoring program's findings, its log and its detailed results."""
        is_shown = self.is_organizer or self.phase.shows_program_output(evaluation.setup)
        return is_shown and self.may_open(evaluation.submission)

    def findings(self, evaluation: Evaluation) -> list[dict[str, Any]]:
        has_more = evaluation.program_findings and self.sees_program_output(evaluation)
        return evaluation.all_findings if has_more else evaluation.shown_findings

    def name_of(self, team: Team) -> str | None:
        """Returns None on anonymous boards, where the system's name and the affiliation are withheld too."""
        return team.name if self.sees_names or team.is_baseline else None

    def public_questions(self) -> list[Question]:
        """Returns the declarations that boards show. Free text could name a team, so anonymous boards have none."""
        public = self.phase.challenge.questions.filter(is_public=True)
        return list(public if self.sees_names else public.exclude(kind=Question.Kind.TEXT))

    def may_open(self, submission: Submission) -> bool:
        """This covers the submission's page, its findings and its file."""
        return self.is_organizer or (self.team is not None and submission.team_id == self.team.pk)

    def metrics(self, evaluation: Evaluation) -> Values | None:
        if evaluation.status != Status.SCORED:
            return None
        values = evaluation.metrics.get(self.subset(evaluation.setup))
        ratings = self.ratings(evaluation.setup)
        return (
            values | {key: each.values.get(evaluation.submission_id) for key, each in ratings.items()}
            if ratings
            else values
        )

    def ratings(self, setup: Setup) -> Mapping[str, Rated]:
        """Returns the results of each scale. They are of the final subset, so they appear with its scores."""
        if not self.sees_final:
            return {}
        if self.trial_ratings is not None:
            return self.trial_ratings
        if setup.pk not in self._ratings:
            self._ratings[setup.pk] = current_ratings(self.phase, setup)
        return self._ratings[setup.pk]

    @cached_property
    def _ratings(self) -> dict[int, dict[str, Rated]]:
        return {}

    def declared_metrics(self, setup: Setup | None) -> list[Metric]:
        """Returns the setup's metrics, its ranking metric first, and then the scales, whether rated or not."""
        declared = {scale.key: scale.metric for scale in self.phase.task.rating_scales}
        declared |= {key: each.metric for key, each in (self.ratings(setup) if setup else {}).items()}
        return [*(setup or self.phase).metrics, *declared.values()]

    def intervals(self, evaluation: Evaluation) -> dict[str, Interval]:
        """Returns an interval for each metric that can rank and has enough groups."""
        stored = evaluation.intervals.get(self.subset(evaluation.setup), {})
        return {key: (ends[0], ends[1]) for key, ends in stored.items() if ends} | self.rating_intervals(evaluation)

    def rating_intervals(self, evaluation: Evaluation) -> dict[str, Interval]:
        found = (
            (key, each.intervals.get(evaluation.submission_id)) for key, each in self.ratings(evaluation.setup).items()
        )
        return {key: ends for key, ends in found if ends}

    def draws(self, evaluation: Evaluation, metric_key: str) -> Draws | None:
        if rated := self.ratings(evaluation.setup).get(metric_key):
            return rated.draws.get(evaluation.submission_id)
        subset = self.subset(evaluation.setup)
        if subset is None or metric_key not in evaluation.intervals.get(subset, {}):
            return None
        return draws.load(evaluation.draws_key, subset, metric_key)

    def slice_draws(self, evaluation: Evaluation, metric: Metric, key: str) -> Draws | None:
        """Resamples the rows of one of `slices`. `metric` must be able to compute."""
        if key not in self.slices(evaluation):
            return None
        setup = evaluation.setup
        own_slice, average = self.phase.task.scorer.board_slice, setup.parse_options().average

        def draw() -> Draws | None:
            rows = board_slices.rows_of(key, self._rows(evaluation), own_slice, setup.board_slices)
            return resample([metric], rows, average).get(metric.key)

        return for_boards.get(("draws", self.rows_key(evaluation), metric.key, key), draw, lambda _: DRAWS_BYTES)

    def all_subsets(self, evaluation: Evaluation) -> dict[str, Values]:
        return evaluation.metrics if self.is_organizer and evaluation.status == Status.SCORED else {}

    def slices(self, evaluation: Evaluation) -> dict[str, Values]:
        """Returns the breakdown that boards show."""
        return evaluation.slices.get(self.subset(evaluation.setup), {}) if self.sees_slices else {}

    def _items_are_released(self, setup: Setup) -> bool:
        phase = self.phase
        is_open = phase.feedback == Feedback.FULL and self.subset(setup) != "private"
        return is_open or phase.has_released_items

    @property
    def shows_reference(self) -> bool:
        """Returns whether teams can see the reference of the final scores."""
        return self.phase.active_setup is not None and not self.phase.hides_reference(self.phase.active_setup)

    @property
    def sees_items(self) -> bool:
        """Returns whether a view that may be passed on shows the active setup's items."""
        setup = self.phase.active_setup
        return setup is not None and (self.sees_all or self._items_are_released(setup))

    def has_report(self, evaluation: Evaluation) -> bool:
        released = (self.is_organizer or self._items_are_released(evaluation.setup)) and evaluation.setup.has_items
        return released and self.may_open(evaluation.submission) and evaluation.status == Status.SCORED

    def statistics(self, evaluation: Evaluation) -> pd.DataFrame | None:
        """Returns the rows behind `metrics`, which give the reference away. Read them in a lane."""
        return self._rows(evaluation) if self.has_report(evaluation) else None

    def rated_rows(self, evaluation: Evaluation) -> pd.DataFrame:
        """Returns the rows of the items whose ratings this viewer sees. Only correlations with them may be shown."""
        rated = self.ratings(evaluation.setup).values()
        items, table = {item for each in rated for item in each.clips.index.unique("item")}, self._rows(evaluation)
        return table[table["item"].isin(items)]

    def analysis(self, evaluations: Mapping[str, Evaluation], metric: Metric) -> Analysis | None:
        """Analyzes scored evaluations of the active setup, by name, without giving out their rows."""
        setup, scorer = self.phase.active_setup, self.phase.task.scorer
        if not (setup and evaluations and scorer.has_analysis and self.sees_slices):
            return None
        options = setup.parse_options()

        def analyze() -> tuple[Analysis, int]:
            systems = {name: self._rows(each) for name, each in evaluations.items()}
            return scorer.analysis(systems, metric, options), sum(map(statistics.memory_of, systems.values()))

        # Its figures are drawn later, so they hold on to the rows.
        whole, _ = for_boards.get(self.analysis_key(evaluations, metric), analyze, lambda result: result[1])
        return whole if self.sees_items else whole.without_items()

    def analysis_key(self, evaluations: Mapping[str, Evaluation], metric: Metric) -> Hashable:
        systems = tuple((name, self.rows_key(each)) for name, each in evaluations.items())
        return "analysis", systems, metric.key

    def rows_key(self, evaluation: Evaluation) -> Hashable:
        """Names the rows that this viewer's scores rest on. It belongs in the key of all that is computed from them."""
        return evaluation.statistics_key, evaluation.setup_id, self.subset(evaluation.setup)

    def _rows(self, evaluation: Evaluation) -> pd.DataFrame:
        return statistics.rows_of(evaluation, self.subset(evaluation.setup) or "all")

    def item(self, evaluation: Evaluation, number: int) -> tuple[pd.DataFrame, dict[str, details.Detail | None]] | None:
        """Returns the row at this place in `statistics`, and its details by side."""
        if not self.has_report(evaluation) or number >= (evaluation.setup.item_count or number + 1):
            return None
        key = "table", self.rows_key(evaluation)
        table = for_reports.get(key, lambda: self._rows(evaluation), statistics.memory_of)
        if not 0 <= number < len(table):
            return None
        place = int(table.index[number])  # A subset keeps the index of the whole table.
        found = {side: self.detail(evaluation, place, side) for side in ("reference", "answer")}
        return table.iloc[[number]].set_axis([number]), found

    def detail(self, evaluation: Evaluation, place: int, side: str) -> details.Detail | None:
        """`place` must be from the index of `statistics`, which has only the rows that this viewer may see."""
        key = {"reference": evaluation.setup.details_key, "answer": evaluation.details_key}[side]
        return details.find(key, place) if self.has_report(evaluation) else None


def access(viewer: Viewer, phase: Phase, *, as_public: bool = False) -> Access:
    """`as_public` gives an organizer no more scores than anyone else, for boards that they may pass on."""
    publish_if_ready(phase)  # A reveal need not wait for the sweeper's next round.
    is_organizer = phase.challenge.is_organized_by(viewer)
    sees_all = is_organizer and not as_public
    team = team_of(viewer, phase.challenge)
    return Access(viewer, phase, team, is_organizer, sees_all)


def full_access(phase: Phase) -> Access:
    """Returns what every organizer sees, for what the site itself writes to them."""
    return Access(AnonymousUser(), phase, team=None, is_organizer=True, sees_all=True)


def visible_pages(viewer: Viewer, challenge: Challenge) -> QuerySet[Page]:
    return _pages(challenge, _is_insider(viewer, challenge))


def visible_faq(viewer: Viewer, challenge: Challenge) -> QuerySet[FaqEntry]:
    return challenge.faq.all() if _is_insider(viewer, challenge) else challenge.faq.filter(teams_only=False)


def _is_insider(viewer: Viewer, challenge: Challenge) -> bool:
    return bool(_admitted_team(viewer, challenge)) or challenge.is_organized_by(viewer)


def _pages(challenge: Challenge, with_team_pages: bool) -> QuerySet[Page]:
    return challenge.pages.all() if with_team_pages else challenge.pages.filter(teams_only=False)


def may_see_image(viewer: Viewer, challenge: Challenge, name: str) -> bool:
    """An image goes with the texts that name it, in any language, so one on a page for teams is for teams."""
    texts = [
        *_in_all_languages(visible_pages(viewer, challenge), "body"),
        *_in_all_languages(challenge.announcements.all(), "body"),
        *_in_all_languages(visible_faq(viewer, challenge), "answer"),
        *(team.inquiries.values_list("answer", flat=True) if (team := team_of(viewer, challenge)) else ()),
        *_in_all_languages(challenge.terms.all()[:1], "text"),
        *_in_all_languages(challenge.questions.all(), "help"),
        *_in_all_languages(listed_files(viewer, challenge), "description"),
    ]
    named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-])")
    return challenge.is_organized_by(viewer) or any(named.search(unquote(text)) for text in texts)


def _in_all_languages(rows: Iterable[Translatable], field: str) -> Iterator[str]:
    return (text for row in rows for text in row.in_every_language(field))


def listed_files(viewer: Viewer, challenge: Challenge) -> list[DataFile]:
    """Returns the files that are meant for the viewer, now or later. `may_download` says which can be had."""
    files = list(challenge.data_files.select_related("track"))
    if not files or challenge.is_organized_by(viewer):
        return files
    team = _admitted_team(viewer, challenge)
    return [data for data in files if _is_audience(data, team)]


def may_download(viewer: Viewer, data: DataFile) -> bool:
    if data.challenge.is_organized_by(viewer):
        return bool(data.file_key)
    return _is_audience(data, _admitted_team(viewer, data.challenge)) and data.is_due and not why_held(data)


def _is_audience(data: DataFile, team: Team | None) -> bool:
    if data.audience == DataFile.Audience.TRACK:
        return team is not None and data.track is not None and team.is_in(data.track)
    return data.audience == DataFile.Audience.EVERYONE or (data.audience == DataFile.Audience.TEAMS and bool(team))


def _admitted_team(viewer: Viewer, challenge: Challenge) -> Team | None:
    team = team_of(viewer, challenge)
    return team if _is_admitted(viewer, team) else None


def _is_admitted(viewer: Viewer, team: Team | None) -> bool:
    return team is not None and team.is_approved and not terms_to_accept(viewer, team.challenge)


def final_subset(setup: Setup | None) -> str:
    return setup.final_subset if setup else "all"


def feedback_subset(phase: Phase, setup: Setup | None) -> str | None:
    """Returns the subset that teams see before the reveal."""
    if phase.feedback == Feedback.NONE:
        return None
    return "public" if setup and setup.private_groups else "all"
