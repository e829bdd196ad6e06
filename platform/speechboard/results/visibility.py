"""Who may see what. Every score and every file is reached through `access`."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from django.db.models import QuerySet
from django.utils import timezone

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Feedback, Page, Phase, Setup
from speechboard.core.jobs import Status
from speechboard.core.storage import read_bytes
from speechboard.submissions import details, draws, statistics
from speechboard.submissions.models import Evaluation, Submission
from speechboard.submissions.reveal import publish_if_ready
from speechboard.teams.models import Team
from speechboard.teams.registration import team_of, terms_to_accept
from speechboard_scoring.analysis import Analysis
from speechboard_scoring.evaluation import Values
from speechboard_scoring.metrics import Metric
from speechboard_scoring.resampling import Draws, Interval
from speechboard_scoring.subsets import subsets


@dataclass(frozen=True)
class Access:
    """What one viewer may see of one phase, now."""

    phase: Phase
    team: Team | None  # the viewer's own
    is_organizer: bool
    sees_all: bool  # an organizer, in a view that is not for passing on

    @property
    def sees_final(self) -> bool:
        return self.sees_all or self.phase.is_revealed

    @property
    def sees_slices(self) -> bool:
        """Before the reveal, they would help to probe a hidden test set."""
        return self.sees_final or self.phase.feedback == Feedback.FULL

    @property
    def sees_names(self) -> bool:
        return self.sees_all or not self.phase.challenge.anonymous

    @property
    def reference_sha256(self) -> str | None:
        """Withheld while the reference is: one with few possible answers can be found from its hash by trying them."""
        phase, setup = self.phase, self.phase.active_setup
        if setup is None:
            return None
        is_shown = phase.feedback == Feedback.FULL and not setup.has_split and phase.state != "upcoming"
        is_released = phase.is_revealed and phase.items_released
        return setup.reference_sha256 if self.sees_all or is_shown or is_released else None

    def subset(self, setup: Setup | None) -> str | None:
        """Whose metrics are shown: `all`, `public`, `private`, or None for no score at all."""
        return final_subset(setup) if self.sees_final else feedback_subset(self.phase, setup)

    @property
    def may_have_example(self) -> bool:
        """It lists the test set's ids, so it goes where the data goes."""
        phase = self.phase
        admitted = phase.challenge.registration == Challenge.Registration.OPEN or is_approved(self.team)
        return self.is_organizer or (admitted and not (phase.opens_at and timezone.now() < phase.opens_at))

    def name_of(self, team: Team) -> str | None:
        """None where boards are anonymous; then the system's name and the affiliation are withheld too."""
        return team.name if self.sees_names or team.is_baseline else None

    def may_open(self, submission: Submission) -> bool:
        """Its page, its findings and its file."""
        return self.is_organizer or (self.team is not None and submission.team_id == self.team.pk)

    def metrics(self, evaluation: Evaluation) -> Values | None:
        if evaluation.status != Status.SCORED:
            return None
        return evaluation.metrics.get(self.subset(evaluation.setup))

    def intervals(self, evaluation: Evaluation) -> dict[str, Interval]:
        """By metric, for those that can rank and have enough groups."""
        stored = evaluation.intervals.get(self.subset(evaluation.setup), {})
        return {key: (low, high) for key, (low, high) in stored.items()}

    def draws(self, evaluation: Evaluation, metric_key: str) -> Draws | None:
        subset = self.subset(evaluation.setup)
        return (
            draws.load(evaluation.draws_key, subset, metric_key)
            if subset and metric_key in self.intervals(evaluation)
            else None
        )

    def all_subsets(self, evaluation: Evaluation) -> dict[str, Values]:
        return evaluation.metrics if self.is_organizer and evaluation.status == Status.SCORED else {}

    def slices(self, evaluation: Evaluation) -> dict[str, Values]:
        """The breakdown that boards show."""
        return evaluation.slices.get(self.subset(evaluation.setup), {}) if self.sees_slices else {}

    def _items_are_released(self, setup: Setup) -> bool:
        phase = self.phase
        is_open = phase.feedback == Feedback.FULL and self.subset(setup) != "private"
        return is_open or (phase.is_revealed and phase.items_released)

    def has_report(self, evaluation: Evaluation) -> bool:
        released = self.is_organizer or self._items_are_released(evaluation.setup)
        return released and self.may_open(evaluation.submission) and evaluation.status == Status.SCORED

    def statistics(self, evaluation: Evaluation) -> pd.DataFrame | None:
        """The rows behind `metrics`. They give the reference away, so few may have them."""
        return self._rows(evaluation) if self.has_report(evaluation) else None

    def analysis(self, evaluations: Mapping[str, Evaluation], metric: Metric) -> Analysis | None:
        """Of scored evaluations of the active setup, by name. Only what is made of their rows is given out."""
        setup, scorer = self.phase.active_setup, self.phase.task.scorer
        if not (setup and evaluations and scorer.has_analysis and self.sees_slices):
            return None
        systems = {name: self._rows(each) for name, each in evaluations.items()}
        whole = scorer.analysis(systems, metric, setup.parse_options())
        return whole if self.sees_all or self._items_are_released(setup) else whole.without_items()

    def _rows(self, evaluation: Evaluation) -> pd.DataFrame:
        table = statistics.decode(read_bytes(evaluation.statistics_key))
        return subsets(table, evaluation.setup.private_groups)[self.subset(evaluation.setup) or "all"]

    def item(self, evaluation: Evaluation, number: int) -> tuple[pd.DataFrame, dict[str, details.Detail | None]] | None:
        """The row at this place in `statistics`, and its details by side."""
        table = self.statistics(evaluation)
        if table is None or not 0 <= number < len(table):
            return None
        place = int(table.index[number])  # a subset keeps the index of the whole table
        keys = {"reference": evaluation.setup.details_key, "answer": evaluation.details_key}
        return table.iloc[[number]].set_axis([number]), {side: details.find(key, place) for side, key in keys.items()}


def access(viewer: Viewer, phase: Phase, *, as_public: bool = False) -> Access:
    """`as_public` gives an organizer no more scores than anyone else, for boards that they may pass on."""
    publish_if_ready(phase)  # so that a reveal comes on the second, and not with the sweeper's next round
    is_organizer = phase.challenge.is_organized_by(viewer)
    sees_all = is_organizer and not as_public
    team = team_of(viewer, phase.challenge)
    return Access(phase, team, is_organizer, sees_all)


def full_access(phase: Phase) -> Access:
    """What every organizer sees, for what the site itself writes to them."""
    return Access(phase, team=None, is_organizer=True, sees_all=True)


def visible_pages(viewer: Viewer, challenge: Challenge) -> QuerySet[Page]:
    admitted = is_approved(team_of(viewer, challenge)) and not terms_to_accept(viewer, challenge)
    return (
        challenge.pages.all()
        if admitted or challenge.is_organized_by(viewer)
        else challenge.pages.filter(teams_only=False)
    )


def is_approved(team: Team | None) -> bool:
    return team is not None and team.is_approved


def final_subset(setup: Setup | None) -> str:
    return "private" if setup and setup.private_groups else "all"


def feedback_subset(phase: Phase, setup: Setup | None) -> str | None:
    """What teams see before the reveal."""
    if phase.feedback == Feedback.NONE:
        return None
    return "public" if setup and setup.private_groups else "all"
