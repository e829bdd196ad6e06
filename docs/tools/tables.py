"""Prints the manual's tables of options, metrics and presets from the code.

Cog calls these functions from comments in the pages. tests/test_manual_tables.py has the command that renews them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, get_args, get_origin

from speechboard_scoring.task import AnyTask, get_task, task_names

# Several tasks have these options, so each is described once: on presets.md, attributes.md, models.md or
# model-servers.md.
SHARED_OPTIONS = re.compile(
    r"preset|average|group_by|precision|aligner|captioner|llm|x?comet|comet_qe|(asr|speaker|events)(_backend)?"
    r"|\w+_(prompt|template|sampling|schema)"
)


def options(task_name: str) -> None:
    rows = []
    for name, field in get_task(task_name).options_type.model_fields.items():
        if SHARED_OPTIONS.fullmatch(name):
            continue
        default = field.get_default(call_default_factory=True)
        shown = f"`{spelled(default)}`" if spelled(default) else "None"
        if others := [f"`{choice}`" for choice in choices(field.annotation) if choice != default]:
            shown += f" (or {', '.join(others)})"
        rows.append([f"`{name}`", shown, field.description or ""])
    print_table(["Option", "Default", "Meaning"], rows)


def metrics(task_name: str) -> None:
    task = get_task(task_name)
    rows = []
    for metric in task.metrics(task.parse_options({})):
        # The heading of a board's column has the label, the unit and the direction.
        heading = " ".join(filter(None, [metric.label, "%" if metric.percent else "", metric.arrow]))
        rows.append([f"`{metric.key}`", heading, metric.description])
    print_table(["Key", "Shown as", "Meaning"], rows)


def presets() -> None:
    rows = []
    for task in built_in_tasks():
        for name, values in task.presets.items():
            filled = [f"`{key}={spelled(value)}`" for key, value in values.items()]
            rows.append([f"`{name}`", f"[{task.name}](tasks/{task.name}.md)", ", ".join(filled)])
    print_table(["Preset", "Task", "Sets"], sorted(rows))


def built_in_tasks() -> list[AnyTask]:
    """Returns the registered tasks, without those of other packages that happen to be installed."""
    return [task for task in map(get_task, task_names()) if type(task).__module__.startswith("speechboard_scoring.")]


def choices(annotation: object) -> Iterator[object]:
    """Yields the values of a Literal, also where it is part of a union."""
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        for argument in get_args(annotation):
            yield from choices(argument)


def spelled(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:g}"
        case list() | tuple():
            return ",".join(map(spelled, value))
        case dict():
            pairs = ", ".join(f"{key}: {spelled(each)}" for key, each in value.items())
            return f"{{{pairs}}}" if pairs else ""
        case _:
            return str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    lines.insert(1, "|" + "---|" * len(header))
    print("", *lines, "", sep="\n")
