"""Stored setups keep the groups that they were split and scored by, and lose the intervals that were too narrow."""

import math
import uuid
from typing import Any

from django.db import migrations
from django.utils import timezone


def keep_groups(apps: Any, schema_editor: Any) -> None:
    for setup in apps.get_model("challenges", "Setup").objects.select_related("phase__task__track__challenge"):
        # A task of another package may have had an option of this name, which keeps its meaning.
        if "group_by" not in setup.options | setup.resolved_options:
            setup.options["group_by"] = "legacy"
            if setup.task_version is not None:
                setup.resolved_options["group_by"] = "legacy"
        setup.was_live = _is_live_and_hidden(setup.phase)
        setup.save(update_fields=["options", "resolved_options", "was_live"])


def _is_live_and_hidden(phase: Any) -> bool:
    if phase.active_setup is None or phase.task.track.challenge.is_draft:
        return False
    has_opened = phase.opens_at is None or phase.opens_at <= timezone.now()
    return has_opened and (phase.feedback != "full" or bool(phase.active_setup.private_groups))


def drop_narrow_intervals(apps: Any, schema_editor: Any) -> None:
    for setup in apps.get_model("challenges", "Setup").objects.select_related("phase__task"):
        unfit = {"min_dcf"} if setup.phase.task.kind == "verification" else set()
        for description in setup.metric_descriptions:
            if description["key"] in unfit:
                description["has_interval"] = False
                setup.save(update_fields=["metric_descriptions"])
        for pk, stored in list(setup.evaluations.values_list("pk", "intervals")):
            kept = {
                subset: {key: _with_width(ends) for key, ends in by_key.items() if key not in unfit}
                for subset, by_key in stored.items()
            }
            if kept != stored:
                setup.evaluations.filter(pk=pk).update(intervals=kept)
    apps.get_model("challenges", "Phase").objects.update(revision=uuid.uuid4())


def _with_width(ends: list[float] | None) -> list[float] | None:
    return None if ends is None or math.isclose(*ends, rel_tol=1e-12) else ends


class Migration(migrations.Migration):
    dependencies = [("challenges", "0012_groups"), ("submissions", "0008_outages_and_limits")]

    operations = [
        migrations.RunPython(keep_groups, migrations.RunPython.noop),
        migrations.RunPython(drop_narrow_intervals, migrations.RunPython.noop),
    ]
