"""The contract of a task, and the registry of installed ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import entry_points
from inspect import get_annotations
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from speechboard_scoring.answers import ReferenceAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import default_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.messages import Message, joined, sentences
from speechboard_scoring.messages.findings import Finding, Findings, quote
from speechboard_scoring.messages.phrases import NOUNS, own_words
from speechboard_scoring.options import Options, UsageError, validation_reason
from speechboard_scoring.printing.analysis import Analysis
from speechboard_scoring.reporting import Report, Stimulus, StoredDetails
from speechboard_scoring.statistics.averaging import GROUPS, POOLED, averaged
from speechboard_scoring.statistics.groups import AUTO, LEGACY, Groups
from speechboard_scoring.statistics.marks import Marks, row_marks
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.slicing import within
from speechboard_scoring.system.libraries import installed_versions

if TYPE_CHECKING:
    import pandas as pd

ENTRY_POINT_GROUP = "speechboard.tasks"


OptionsT = TypeVar("OptionsT", bound=Options)
ReferenceT = TypeVar("ReferenceT")
InputsT = TypeVar("InputsT", bound=BaseModel)
AnswerT = TypeVar("AnswerT")


class Task(ABC, Generic[OptionsT, ReferenceT, InputsT, AnswerT]):
    """A kind of benchmark. The readers report faults to `findings`, or raise `Unreadable`."""

    name: str
    title: str
    version: int  # Raise it with any change that can move a score.
    file_help: str  # It says what to upload, in a sentence or two of Markdown.
    options_type: type[OptionsT]
    inputs_type: type[InputsT]
    ranking_metric: str
    group_noun: str = Message("group")  # It says what the column `group` holds, in the singular.
    item_noun: str = ""  # A group is called this instead where each item is one.
    slices: tuple[str, ...] = ()  # Results are broken down by these columns of the statistics.
    board_slice: str | None = None  # Boards show this slice as a heat map, so it needs few values.
    slice_titles: Mapping[str, str] = {}  # People see these names for the values of `board_slice`.
    # A slice has a `Message` for each value that is the task's own word.
    slice_values: Mapping[str, Sequence[str]] = {}
    # Other options are in the signature only where they differ from their default. With None, all always are.
    signed_options: tuple[str, ...] | None = None
    presets: Mapping[str, Mapping[str, object]] = {}  # Each value of the option `preset` fills these options.
    details_are_audio = False  # Each detail is a FLAC file, which the report may play.
    reference_is_given = False  # Teams are given all of it, so it hides no answer.

    def file_help_under(self, options: OptionsT) -> str:
        """Returns `file_help`, for a task whose options change what to upload."""
        return self.file_help

    def ranking_metric_under(self, options: OptionsT) -> str:
        """Returns `ranking_metric`, for a task whose options change it."""
        return self.ranking_metric

    @abstractmethod
    def metrics(self, options: OptionsT) -> Sequence[Metric]: ...

    def averaged_metrics(self, options: OptionsT, group_noun: str = "") -> list[Metric]:
        """Returns `metrics` under the option `average`. Every score is computed by these."""
        noun = group_noun or self.group_noun
        return [averaged(metric, options.average, noun) for metric in self.metrics(options)]

    @abstractmethod
    def read_reference(self, files: Sequence[File], options: OptionsT, findings: Findings) -> ReferenceT: ...

    @abstractmethod
    def inputs(self, reference: ReferenceT) -> InputsT:
        """Returns what teams are given. Checks and the example see nothing else, so they cannot leak an answer."""

    @abstractmethod
    def example(self, inputs: InputsT) -> Example | None:
        """Only the task of an organizer's program has none."""

    @abstractmethod
    def check(
        self, files: Sequence[File], inputs: InputsT, options: OptionsT, findings: Findings
    ) -> Mapping[str, AnswerT]:
        """Reads a submission into its answers by item."""

    @abstractmethod
    def score(
        self, reference: ReferenceT, answers: Mapping[str, AnswerT], options: OptionsT, hooks: Hooks
    ) -> pd.DataFrame:
        """Returns the statistics: a row for each item of the reference, in its order, answered or not.

        The text columns `item` and `group` name the row and its group, unless the reference names other groups.
        Cells are numbers, text or None. With no answers at all, this must be quick and need no model.
        """

    def group_columns(self, reference: ReferenceT) -> GroupColumns:
        """Returns the columns `speaker` and `session` of the reference, where it has them."""
        return {}

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        """Returns the groups where a reference names none. They may follow from the ids, never from an answer."""
        return Groups(statistics["group"].tolist(), self.group_noun)

    def utterance_ids(self, statistics: pd.DataFrame) -> list[str]:
        """Returns, for each row, the id under which `utt2spk` lists its speaker."""
        return statistics["item"].tolist()

    def giveaway(self, reference: ReferenceT) -> str | None:
        """Returns how the inputs tell the answers, if they do, and what to do. No hidden phase goes live with it."""
        return None

    def score_findings(self, statistics: pd.DataFrame) -> list[Finding]:
        """Returns warnings that only scoring can give. Teams always read them, so they must hold no score."""
        return []

    def caveats(self, options: OptionsT) -> list[str]:
        """Returns warnings about the options, for whoever chose them."""
        values = options.model_dump(mode="json")
        return [
            Message(
                "The option {name} is {value}, where the preset {preset} has {official}. "
                "So the figures are not that challenge's own.",
                name=name,
                value=quote(values[name]),
                preset=values["preset"],
                official=quote(official),
            )
            for name, official in self.preset_values(values).items()
            if values[name] != official
        ]

    def parts(
        self, reference: ReferenceT, answers: Mapping[str, AnswerT], options: OptionsT, seconds: float
    ) -> Iterable[Part]:
        """Cuts the model work of `score` so that workers can share it. Each part has about `seconds` of audio."""
        raise NotImplementedError

    def run_part(self, part: Part, options: OptionsT, hooks: Hooks) -> None:
        """Has the hooks remember all that `score` will recall for this part's items."""
        raise NotImplementedError

    @property
    def has_parts(self) -> bool:
        return type(self).parts is not Task.parts

    def item_ids(self, inputs: InputsT) -> Iterable[str]:
        """Returns the ids that a submission may use. Those that a corrected reference drops are then ignored in it.

        By default, any text in the inputs is taken for one.
        """
        return _texts_in(inputs.model_dump(mode="json"))

    def reference_answers(self, reference: ReferenceT) -> Iterable[ReferenceAnswer] | None:
        """Returns what released data must not hold. None stands for all of the reference that the inputs lack."""
        return None

    def upload_limits(self, inputs: InputsT) -> Limits:
        """Returns what all the files of a submission may hold together."""
        return default_limits(sum(1 for _ in self.item_ids(inputs)))

    def model_pins(self, options: OptionsT) -> Mapping[str, Callable[[], str]]:
        """Returns, by option, a call that gives the value which names exactly what would run here, as with a revision.

        Scores, signatures and cache keys use those values. Given one, the call returns it or raises `ModelMissing`.
        """
        return {}

    def seconds_an_item(self, inputs: InputsT, options: OptionsT) -> float | None:
        """Measures how long this machine's models take for an item. It is called after their trials."""
        return None

    def model_trials(self, inputs: InputsT, options: OptionsT) -> Mapping[str, Callable[[], object]]:
        """Returns, by option, a call that runs its model once, and raises `ModelUnavailable` if it cannot."""
        return {}

    def missing_package(self, options: OptionsT) -> str | None:
        """Returns what to install, if this machine lacks an optional package that these options need.

        A site then refuses a new setup, and the uploads to one that is in use wait.
        """
        return None

    def warm_up(self) -> None:
        """Imports what scoring would import late. A worker calls this once, before it forks for its jobs."""

    def queue(self, options: OptionsT) -> str:
        return "score"

    def served_models(self, options: OptionsT) -> dict[str, str]:
        """Returns, by role, the models that scoring asks a server for. `speechboard doctor` checks them."""
        return {}

    def cross_check(self, options: OptionsT) -> OptionsT | None:
        """Returns options under which an independent implementation must give the same metrics, if there is one."""
        return None

    def item_records(self, statistics: pd.DataFrame, options: OptionsT) -> list[dict[str, Any]]:
        """Returns results by item, for a file. A task can give them the field names of its benchmark's own toolkit."""
        return plain_cells(statistics).to_dict("records")  # type: ignore[return-value]

    def summary_record(self, statistics: pd.DataFrame, options: OptionsT) -> dict[str, Any]:
        """Returns the totals, for a file."""
        return {metric.key: metric.of(statistics) for metric in self.averaged_metrics(options)}

    def report(self, statistics: pd.DataFrame, options: OptionsT) -> Report:
        """Returns what a report shows of these rows, which may be a subset."""
        return Report(statistics, self.slices)

    def reference_details(self, reference: ReferenceT) -> Iterable[bytes] | None:
        """Returns what a report needs beyond the statistics: bytes for each row in order, empty where it has none."""
        return None

    def answer_details(self, reference: ReferenceT, answers: Mapping[str, AnswerT]) -> Iterable[bytes] | None:
        """Returns what `reference_details` does, but of a submission."""
        return None

    def item_report(self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: OptionsT) -> dict[str, Any]:
        """Returns data for the page of one item, from its statistics and details. A list under `rows` is paged."""
        return {}

    @property
    def has_item_report(self) -> bool:
        return type(self).item_report is not Task.item_report

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        """Returns how badly each row was done, or NaN. `speechboard compare` shows where systems differ most in this.

        By default it follows from the metric on that row alone.
        """
        (values,) = within([metric], statistics, list(np.arange(len(statistics))[:, None]))
        return -direction(metric) * values

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        """Returns the answers and the errors by which copies are found. By default, a row stands for its answer."""
        return row_marks(statistics, self.item_losses(statistics, metric))

    @property
    def has_own_marks(self) -> bool:
        return type(self).item_marks is not Task.item_marks

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        """Returns, by heading, what a comparison shows of a row. By default that is every cell of the task's own."""
        return {name: cell for name, cell in row.items() if name not in ("item", "group")}

    def stimulus(self, row: Mapping[str, Any]) -> Stimulus:
        """Returns what a listening test or another human evaluation presents of a row. It must name no system."""
        raise NotImplementedError

    @property
    def can_be_rated(self) -> bool:
        return type(self).stimulus is not Task.stimulus

    def analysis(self, systems: Mapping[str, pd.DataFrame], metric: Metric, options: OptionsT) -> Analysis:
        """Returns tables and figures that set several systems side by side. Their statistics have the same rows."""
        raise NotImplementedError

    @property
    def has_analysis(self) -> bool:
        return type(self).analysis is not Task.analysis

    def titles_of_slices(self, options: OptionsT) -> Mapping[str, str]:
        """Returns `slice_titles`, for a task whose options can add to them."""
        return self.slice_titles

    def slice_name(self, column: str) -> str:
        """The name can be translated, unless it is that of an attribute."""
        return own_words(column, NOUNS) if column in self.slices else column

    def slice_value(self, column: str, value: Any) -> Any:
        """The value can be translated, unless it comes from the reference."""
        return own_words(value, self.slice_values.get(column, ()))

    def library_versions(self, options: OptionsT) -> dict[str, str]:
        """Returns, by package, the versions of the code that computes a score. They are recorded with it."""
        return installed_versions("speechboard", *_packages_of(self.name), "numpy", "pandas")

    def signature_parts(self, options: OptionsT) -> dict[str, object]:
        """Returns all that can move a score, apart from the reference and the version."""
        # A preset moves a score only through the options that it fills.
        values = options.model_dump(exclude={*Options.model_fields, *(["preset"] if self.presets else [])})
        if self.signed_options is None:
            return values
        defaults = self.options_type.model_construct().model_dump()
        return {name: value for name, value in values.items() if name in self.signed_options or value != defaults[name]}

    def signed(self, options: OptionsT) -> dict[str, object]:
        """Returns `signature_parts`, with the average and the groups where they are not the task's own rule."""
        average, group_by = options.average, options.group_by
        parts = self.signature_parts(options) | ({} if average == POOLED else {"average": average})
        # A mean over groups depends on them, and its signature without this part stands for the legacy groups.
        unsigned = (LEGACY,) if average == GROUPS else (LEGACY, AUTO)
        return parts if group_by in unsigned else parts | {"group_by": group_by}

    def signature(self, options: OptionsT) -> str:
        parts = [f"{key}:{value}" for key, value in self.signed(options).items()]
        return "|".join([self.name, f"v{self.version}", *parts])

    def migrate_options(self, values: dict[str, Any], version: int) -> dict[str, Any]:
        """Returns options as an earlier release spelled them, in today's terms. Today's must come back unchanged.

        A setup gives all its options, and the `version` that it was made with. Options from a bundle or a
        command may be as old, but come with today's version.
        """
        return values

    def preset_values(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """Returns the options of the preset that `given` names, if it names one."""
        name = given.get("preset")
        return self.presets.get(name, {}) if isinstance(name, str) else {}

    def parse_options(self, values: Mapping[str, object]) -> OptionsT:
        return self._validate(self.migrate_options(dict(values), self.version))

    def restore_options(self, resolved: Mapping[str, object], chosen: Collection[str], version: int) -> OptionsT:
        """Parses a setup's options. `chosen` names those that its organizer set; the rest were defaults then."""
        migrated, values = self.migrate_options(dict(resolved), version), {}
        defaults = {**self.options_type.model_construct().model_dump(mode="json"), **self.preset_values(migrated)}
        for name, value in migrated.items():
            is_todays_default = name in defaults and value == defaults[name] and name not in chosen
            was_dropped_unused = name not in self.options_type.model_fields and name in resolved and name not in chosen
            if not (is_todays_default or was_dropped_unused):
                values[name] = value
        return self._validate(values)

    def _validate(self, values: Mapping[str, object]) -> OptionsT:
        own_classes = (each for each in self.options_type.__mro__ if each is not Options)
        if shared := [name for each in own_classes for name in get_annotations(each) if name in Options.model_fields]:
            message = Message(
                'The task {task} declares the option "{name}", which every task already has. Its author must rename '
                "the option, raise the task's version, and move stored values to the new name in migrate_options.",
                task=self.name,
                name=shared[0],
            )
            raise UsageError(message)
        preset = self.preset_values(values)
        try:
            options = self.options_type.model_validate({**preset, **values})
        except ValidationError as error:
            raise UsageError(sentences(*map(self._explain, error.errors()))) from None
        # What a preset filled does not count as given, or it would outlast a change of the preset.
        return self.options_type.model_construct(set(values), **dict(options)) if preset else options

    def _explain(self, problem: Mapping[str, Any]) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            known = joined(self.options_type.model_fields) or Message("none")
            return Message('{task} has no option "{key}". Its options: {known}.', task=self.name, key=key, known=known)
        reason = validation_reason(problem)
        if not key:
            return Message("{reason}.", reason=reason)
        return Message("Option {key}: {reason}.", key=key, reason=reason)


AnyTask = Task[Any, Any, Any, Any]


def plain_cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)


def _texts_in(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts_in([*data, *data.values()])
    elif isinstance(data, list):
        for part in data:
            yield from _texts_in(part)


def task_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def _packages_of(task: str) -> list[str]:
    return [entry.dist.name for entry in entry_points(group=ENTRY_POINT_GROUP, name=task) if entry.dist]


@cache
def get_task(name: str) -> AnyTask:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
        return entry_point.load()()
    message = Message(
        'There is no task "{name}". Correct the name, or install its package. Installed tasks: {names}.',
        name=name,
        names=joined(task_names()),
    )
    raise UsageError(message)
