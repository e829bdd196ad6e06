"""What the admin's forms tell an organizer about a kind of task."""

from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from speechboard.challenges.models import TrackTask
from speechboard_scoring.messages import translated
from speechboard_scoring.task import task_names


def ranking_choices(task: TrackTask) -> list[tuple[str, Any]]:
    """A new task has no kind yet, so it gets a group for each, of which the page's script shows the chosen one."""
    tasks = [task] if task.pk else [TrackTask(kind=name) for name in task_names()]
    groups = [(each.kind, list(labels.items())) for each in tasks if (labels := _rankable(each))]
    return [("", _("The kind's usual one")), *groups]


def _rankable(task: TrackTask) -> dict[str, str]:
    is_known = task.kind in task_names() and task.knows_its_metrics
    labels = {
        each.key: translated(each.label) for each in (task.possible_metrics() if is_known else []) if each.can_rank
    }
    labels |= {scale.key: scale.title for scale in task.rating_scales}
    # A metric that the task has lost stays until an organizer chooses another.
    return labels | ({task.ranking_metric: task.ranking_metric} if task.ranking_metric not in ("", *labels) else {})


def reference_help(kind: str) -> str:
    return render_to_string([f"admin/references/{kind}.html", "admin/references/generic.html"])
