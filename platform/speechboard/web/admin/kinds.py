"""What the admin's forms tell an organizer about a kind of task."""

from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from speechboard.challenges.models import TrackTask
from speechboard_scoring.messages import translated
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.task import task_names


def ranking_choices(task: TrackTask) -> list[tuple[str, Any]]:
    """The choices are grouped by kind, as the same form chooses the kind. The task's own check refuses a mismatch."""
    groups = {
        name: {metric.key: translated(metric.label) for metric in _known_metrics(task, name) if metric.can_rank}
        for name in task_names()
    }
    if task.pk:
        # Options can bring metrics of their own.
        phases = task.phases.exclude(active_setup=None).select_related("active_setup")
        keys = [key for phase in phases if phase.active_setup for key in phase.active_setup.rankable]
        for key in filter(None, [*keys, task.ranking_metric]):
            groups.setdefault(task.kind, {}).setdefault(key, key)
        groups.setdefault(task.kind, {}).update((scale.key, scale.title) for scale in task.rating_scales)
    return [
        ("", _("The kind's usual one")),
        *((name, list(labels.items())) for name, labels in groups.items() if labels),
    ]


def _known_metrics(task: TrackTask, kind: str) -> list[Metric]:
    of_kind = task if task.kind == kind else TrackTask(kind=kind)
    return of_kind.metrics() if of_kind.knows_its_metrics else []


def reference_help(kind: str) -> str:
    return render_to_string([f"admin/references/{kind}.html", "admin/references/generic.html"])
