"""Several systems of a board side by side, as their task analyzes them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from speechboard.core.computed import for_boards
from speechboard.results.boards.caching import current_board
from speechboard.results.boards.comparisons import comparable, numbered
from speechboard.results.exports.sheets import origins_of
from speechboard.results.reports.report import computable
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.options import UsageError
from speechboard_scoring.printing.analysis import MAX_SYSTEMS, Analysis
from speechboard_scoring.printing.analysis_files import analysis_files
from speechboard_scoring.statistics.metrics import Metric

FIRST_SYSTEMS = 6


@dataclass(frozen=True)
class Selection:
    labels: dict[int, str]  # Every submission that may be chosen has a label.
    systems: list[int]
    metrics: list[Metric]
    metric: Metric
    analysis: Analysis | None
    problem: str = ""
    key: Hashable = None  # The analysis is cached under this key.


def first_systems(access: Access) -> list[int]:
    return list(_labels(access))[:FIRST_SYSTEMS]


def _labels(access: Access) -> dict[int, str]:
    return comparable(access) if access.sees_slices else {}


def analyze(access: Access, systems: Sequence[str], metric_key: str) -> Selection:
    """Analyzes the submissions with these ids, or the first on the board if none is given."""
    setup, labels = access.phase.active_setup, _labels(access)
    shown = {metric.key for metric in current_board(access).columns}
    metrics = [metric for metric in access.phase.metrics if metric.key in shown] or access.phase.metrics
    metric = next((each for each in metrics if each.key == metric_key), metrics[0])
    chosen = [pk for pk in labels if str(pk) in systems] if systems else list(labels)[:FIRST_SYSTEMS]

    def refused(problem: str) -> Selection:
        return Selection(labels, chosen, metrics, metric, None, problem)

    if setup is None or not labels:
        return refused("")
    if len(chosen) < len(set(systems)):
        return refused(_("A system that was chosen is no longer on the board. Choose again."))
    if len(chosen) > MAX_SYSTEMS:
        too_many = _("Choose at most {count} systems. More curves than that cannot be told apart.")
        return refused(too_many.format(count=MAX_SYSTEMS))
    evaluations = {each.submission_id: each for each in Evaluation.objects.filter(setup=setup, submission__in=chosen)}
    counts = Counter(labels[pk] for pk in chosen)
    named = {numbered(labels[pk], pk) if counts[labels[pk]] > 1 else labels[pk]: evaluations[pk] for pk in chosen}
    try:
        [computed] = computable(setup, [metric])
    except (UsageError, KeyError):
        return refused(_("These scores are from an earlier scorer, whose options or metrics the present one lacks."))
    key = access.analysis_key(named, computed)
    return Selection(labels, chosen, metrics, metric, access.analysis(named, computed), key=key)


def file_of(access: Access, choice: Selection, name: str) -> bytes | None:
    """Returns none if the analysis, as far as the viewer may see it, has no such table or figure."""
    origins = list(map(str, origins_of(access)))
    files = analysis_files(choice.analysis, origins) if choice.analysis else {}
    return for_boards.get((choice.key, name, get_language(), *origins), files[name], len) if name in files else None
