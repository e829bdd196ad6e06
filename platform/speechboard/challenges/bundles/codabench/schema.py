"""The keys of `competition.yaml` that are carried over, with Codabench's own defaults. Others are kept as extras."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from dateutil import parser
from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from speechboard.challenges.bundles.reading import parse, text_of, validated
from speechboard_scoring.files import File

MANIFEST = "competition.yaml"


def _moment(value: object) -> object:
    """Codabench reads the month first, and takes a time to be in UTC and a day alone for its first moment."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, OverflowError):
        # With two defaults, a date that lacks its day or its year gives two results.
        moment, other = (parser.parse(value, default=datetime(day, day, day, tzinfo=UTC)) for day in (1, 2))
        if moment == other:
            return moment
    raise ValueError(_("write a date and a time, as in {example}").format(example="2027-01-31 23:59:59"))


Moment = Annotated[datetime | None, BeforeValidator(_moment)]
Quota = Annotated[int, Field(ge=0, le=1_000_000_000)]


class Part(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unset(cls, values: Any) -> Any:
        return (
            {key: value for key, value in values.items() if value is not None} if isinstance(values, dict) else values
        )


class Page(Part):
    title: str
    file: str


class Task(Part):
    index: int
    name: str = ""
    key: str = ""
    scoring_program: str = ""
    reference_data: str = ""
    ingestion_program: str = ""


class Solution(Part):
    path: str = ""
    tasks: list[int] = []


class Rules(Part):
    max_submissions_per_day: Quota = 5
    max_submissions: Quota = 100
    hide_output: bool = False
    starting_kit: str = ""
    public_data: str = ""


class Phase(Rules):
    index: int = 0
    name: str
    start: Moment = None
    end: Moment = None
    tasks: list[int] = Field(min_length=1)
    accepts_only_result_submissions: bool = False
    takes_code: bool = False  # Only CodaLab says so outright.


class Column(Part):
    key: str
    title: str = ""
    index: int
    sorting: Literal["asc", "desc"] = "desc"
    precision: int = Field(2, ge=0)
    hidden: bool = False
    computation: Literal["avg", "sum", "min", "max"] | None = None
    computation_indexes: Annotated[list[int], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)] = []


class Leaderboard(Part):
    title: str = ""
    key: str = ""
    index: int = 0
    columns: list[Column] = Field(min_length=1)
    primary_index: int = 0
    submission_rule: str = "Add"
    hidden: bool = False


class Competition(Part):
    version: str = ""
    title: str
    description: str = ""
    terms: str = ""
    registration_auto_approve: bool = False
    pages: list[Page] = []
    tasks: list[Task]
    solutions: list[Solution] = []
    phases: list[Phase] = Field(min_length=1)
    leaderboards: list[Leaderboard] = Field(min_length=1)


class _OldPhase(Rules):
    phasenumber: int
    label: str
    start_date: Moment = None
    is_scoring_only: bool = True
    is_parallel_parent: bool = False
    leaderboard_management_mode: str = ""
    scoring_program: str = ""
    reference_data: str = ""
    ingestion_program: str = ""


class _OldColumn(Part):
    label: str = ""
    rank: int = 1
    sort: Literal["asc", "desc"] = "desc"
    numeric_format: int = Field(2, ge=0)
    hidden: bool = False


class _OldBoards(Part):
    columns: dict[str, _OldColumn] = Field(min_length=1)


class _OldCompetition(Part):
    title: str
    description: str = ""
    has_registration: bool = True
    force_best_submission_to_leaderboard: bool = False
    end_date: Moment = None
    html: dict[str, str] = {}
    phases: dict[str, _OldPhase] = Field(min_length=1)
    leaderboard: _OldBoards


def read_competition(file: File) -> Competition:
    text = text_of(file)
    is_old = "leaderboard" in (parse(text, Part, MANIFEST).model_extra or {})
    return _from_codalab(parse(text, _OldCompetition, MANIFEST)) if is_old else parse(text, Competition, MANIFEST)


def _from_codalab(old: _OldCompetition) -> Competition:
    """There a phase is its own task, and lasts until the next one starts."""
    stages = sorted((each for each in old.phases.values() if not each.is_parallel_parent), key=lambda p: p.phasenumber)
    tasks, phases = [], []
    for index, stage in enumerate(stages):
        files = stage.model_dump(include={"scoring_program", "reference_data", "ingestion_program"})
        tasks.append({"index": index, "name": stage.label, **files})
        starts = [each.start_date for each in stages[index + 1 :] if each.start_date]
        later = (start for start in starts if stage.start_date is None or start > stage.start_date)
        rules = (stage.model_extra or {}) | stage.model_dump(include=set(Rules.model_fields))
        rules["hide_output"] |= stage.leaderboard_management_mode == "hide_results"
        dates = {"start": stage.start_date, "end": next(later, old.end_date)}
        work = {"tasks": [index], "takes_code": not stage.is_scoring_only}
        phases.append(rules | dates | work | {"index": index, "name": stage.label})
    ranked = sorted(old.leaderboard.columns.items(), key=lambda pair: pair[1].rank)
    columns = [
        {name: value for name, value in (each.model_extra or {}).items() if name != "leaderboard"}
        | {"key": key, "title": each.label, "index": index, "hidden": each.hidden}
        | {"sorting": each.sort, "precision": each.numeric_format}
        for index, (key, each) in enumerate(ranked)
    ]
    rule = "Force_Best" if old.force_best_submission_to_leaderboard else "Add"
    values = (old.model_extra or {}) | {
        "title": old.title,
        "description": old.description,
        "terms": old.html.get("terms", ""),
        "registration_auto_approve": not old.has_registration,
        "pages": [{"title": title.capitalize(), "file": name} for title, name in old.html.items() if title != "terms"],
        "tasks": tasks,
        "phases": phases,
        "leaderboards": [{"columns": columns, "submission_rule": rule}],
    }
    return validated(values, Competition, MANIFEST)
