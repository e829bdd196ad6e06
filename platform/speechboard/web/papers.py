"""A team's system descriptions as its page lists them: by PDF, so that a revision goes to the tasks that it revises."""

from collections import defaultdict
from dataclasses import dataclass

from django.http import QueryDict

from speechboard.challenges.models import TrackTask
from speechboard.teams.descriptions import needs_description, tasks_to_describe, why_not_taken, why_not_taken_back
from speechboard.teams.models import SystemDescription, Team


@dataclass(frozen=True)
class Line:
    task: TrackTask
    description: SystemDescription | None
    may_take_back: bool


@dataclass(frozen=True)
class Paper:
    """One PDF and the tasks that it describes, or the tasks that lack one."""

    lines: list[Line]
    ticks: dict[TrackTask, bool]  # The form offers these tasks. Without any, there is no form.
    is_open: bool
    seen: dict[int, str]  # By task, this has the hash of the PDF that an upload would replace.


def papers_of(team: Team, refused: QueryDict | None = None) -> list[Paper]:
    """The tasks that lack a description come last. `refused` is what a form sent that is to be shown again."""
    descriptions = {each.task_id: each for each in team.descriptions.all()}
    by_file: dict[str, list[Line]] = defaultdict(list)
    for task in tasks_to_describe(team):
        if found := descriptions.get(task.pk):
            by_file[found.file_key].append(Line(task, found, not why_not_taken_back(found)))
        elif needs_description(team, task):
            by_file[""].append(Line(task, None, False))
    missing = by_file.pop("", [])
    groups = [*by_file.values(), *([missing] if missing else [])]
    open_tasks = [line.task for lines in groups for line in lines if not why_not_taken(team, line.task)]

    papers = []
    for lines in groups:
        own = [line.task for line in lines if line.task in open_tasks]
        offered = open_tasks if own and lines is not missing else own
        seen = {task.pk: descriptions[task.pk].sha256 if task.pk in descriptions else "" for task in offered}
        if refused and refused.get("paper") == str(lines[0].task.pk):
            papers.append(
                Paper(lines, {task: str(task.pk) in refused.getlist("tasks") for task in offered}, True, seen)
            )
        else:
            # A returned PDF is replaced where it was returned, and stays where it was not.
            returned = [line.task for line in lines if line.description and line.description.is_returned]
            papers.append(Paper(lines, {task: task in (returned or own) for task in offered}, bool(returned), seen))
    return papers
