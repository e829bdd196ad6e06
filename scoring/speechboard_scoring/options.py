"""The options that every task has, and the errors of a bad one."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from speechboard_scoring.files.record import field_name
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.phrases import any_named, own_words
from speechboard_scoring.statistics.averaging import POOLED
from speechboard_scoring.statistics.groups import AUTO


class UsageError(ValueError):
    """An unknown task or a bad option."""


class Options(BaseModel):
    """A task's options are the fields of a subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    average: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(field_name)] = Field(
        default=POOLED,
        description=Message(
            "With pooled, all items count together. With groups, or the name of an attribute, each metric is the "
            "mean over the groups, or over that attribute's values."
        ),
    )
    group_by: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(field_name)] = Field(
        default=AUTO,
        description=Message(
            "What the private subset and the intervals keep together. With auto, that is each speaker or session "
            "that the reference names. Or name an attribute, or write item. With legacy, the groups are those of "
            "release 0.2.0. Other groups make another private subset."
        ),
    )


def preset_option() -> Any:
    """Returns the field for `preset: Literal[...] | None`, which a task with `presets` declares."""
    description = Message("Fills the options that are not given, so that the figure is that challenge's own.")
    return Field(None, description=description)


def validation_reason(problem: Mapping[str, Any]) -> str:
    """Words one of pydantic's errors, without a full stop. The usual ones and our own can be translated."""
    context = problem.get("ctx", {})
    limit = problem["msg"].rpartition(" ")[2]
    known = [
        str(context.get("error", "")),
        Message("Field required"),
        Message("Extra inputs are not permitted"),
        Message("Input should be a finite number"),
        Message("Input should be a valid string"),
        Message("Input should be a valid boolean, unable to interpret input"),
        Message("Input should be a valid number, unable to parse string as a number"),
        Message("Input should be greater than {limit}", limit=limit),
        Message("Input should be greater than or equal to {limit}", limit=limit),
        Message("Input should be less than {limit}", limit=limit),
        Message("Input should be less than or equal to {limit}", limit=limit),
        Message("Input should be {choices}", choices=any_named(context.get("expected", "").split(" or "))),
    ]
    return own_words(problem["msg"].removeprefix("Value error, ").rstrip("."), known)


def explain_faults(error: ValidationError) -> str:
    """Words each fault of nested data as a sentence that says where it is."""

    def explain(problem: Mapping[str, Any]) -> str:
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        reason = validation_reason(problem)
        return (
            Message("{place}: {change}.", place=place, change=reason) if place else Message("{reason}.", reason=reason)
        )

    return sentences(*map(explain, error.errors()))
