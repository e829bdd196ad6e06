"""Gives the setups of release 0.1.0 what later ones store about themselves.

A site may come here from 0.1.0 at any later release, so that release's tasks are read from a file and not from the code.
"""

import json
from pathlib import Path
from typing import Any

from django.db import migrations

from speechboard_scoring.options import UsageError
from speechboard_scoring.task import get_task


def describe_setups(apps: Any, schema_editor: Any) -> None:
    released = json.loads(Path(__file__).with_name("tasks_of_0_1_0.json").read_text(encoding="utf-8"))
    for phase in apps.get_model("challenges", "Phase").objects.select_related("task", "active_setup"):
        setups = list(phase.setups.order_by("version"))
        for setup in setups:
            has_had_uploads = setup.evaluations.filter(is_rescore=False).exists()
            setup.is_pending = setup == setups[-1] and setup != phase.active_setup and not has_had_uploads
            if setup.signature:
                _describe(setup, phase.task, released.get(phase.task.kind) or _plugin(phase.task.kind, setup.options))
            setup.save()


def _describe(setup: Any, task: Any, kind: dict[str, Any]) -> None:
    _, version, *parts = setup.signature.split("|")
    setup.task_version = int(version[1:]) if version[1:].isdecimal() else None
    setup.signature_parts = {name: text for name, _, text in (part.partition(":") for part in parts)}
    setup.resolved_options = kind["options"] | setup.options
    setup.metric_descriptions = list(kind["metrics"])
    if task.kind == "s2st":
        setup.metric_descriptions[-1:-1] = map(_slc, setup.resolved_options["slc_thresholds"])
    task.usual_metric = kind["ranking_metric"] or task.usual_metric
    task.save(update_fields=["usual_metric"])


def _slc(limit: float) -> dict[str, Any]:
    return {
        "key": f"slc_{limit}",
        "label": f"SLC {limit}",
        "description": f"Share of clips within {limit * 100:g}% of their source's length.",
        "better": "higher",
        "percent": False,
        "decimals": 3,
        "can_rank": True,
    }


def _plugin(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Only the installed package can tell. Without it, boards fall back on what it says once it is back."""
    try:
        task = get_task(name)
        options = task.parse_options(given)
    except (UsageError, ImportError):
        return {"ranking_metric": "", "options": {}, "metrics": []}
    return {
        "ranking_metric": task.ranking_metric,
        "options": options.model_dump(mode="json"),
        "metrics": [metric.describe() for metric in task.metrics(options)],
    }


class Migration(migrations.Migration):
    dependencies = [("challenges", "0002_setup_descriptions"), ("submissions", "0001_initial")]

    operations = [migrations.RunPython(describe_setups, migrations.RunPython.noop)]
