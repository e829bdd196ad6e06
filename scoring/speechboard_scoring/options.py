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
    """Puts one of pydantic's errors in plain words that can be translated, without a full stop."""
    kind, context = problem["type"], problem.get("ctx", {})
    limit = next(iter(context.values()), "")
    limit = int(limit) if isinstance(limit, float) and limit.is_integer() else limit
    choices = any_named(context.get("expected", "").split(" or "))
    reasons = {
        "missing": Message("this key is required"),
        "extra_forbidden": Message("there is no such key. Check its spelling and its indentation"),
        "model_type dict_type": Message("this should be a set of keys and values"),
        "list_type tuple_type set_type frozen_set_type": Message("this should be a list"),
        "string_type": Message("this should be text"),
        "bool_type bool_parsing": Message("this should be true or false"),
        "int_type int_parsing int_from_float": Message("this should be a whole number"),
        "float_type float_parsing finite_number": Message("this should be a number"),
        "datetime_type datetime_from_date_parsing": Message("this should be a time such as 2030-03-14 23:59:59"),
        "literal_error enum": Message("this should be {choices}", choices=choices),
        "greater_than": Message("this should be above {limit}", limit=limit),
        "greater_than_equal": Message("this should be {limit} or more", limit=limit),
        "less_than": Message("this should be below {limit}", limit=limit),
        "less_than_equal": Message("this should be {limit} or less", limit=limit),
        "string_too_long": Message("this may have {limit} characters at most", limit=limit),
        "string_pattern_mismatch": Message("this should match the pattern {pattern}", pattern=limit),
        "too_long": Message("this may have {limit} entries at most", limit=context.get("max_length")),
    }
    if kind.endswith("too_short") and context["min_length"] == 1:
        return Message("this should not be empty")
    if reason := next((words for kinds, words in reasons.items() if kind in kinds.split()), None):
        return reason
    return own_words(problem["msg"].removeprefix("Value error, ").rstrip("."), [str(context.get("error", ""))])


def explain_faults(error: ValidationError) -> str:
    """Words each fault of nested data as a sentence that says where it is."""

    def explain(problem: Mapping[str, Any]) -> str:
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        reason = validation_reason(problem)
        return (
            Message("{place}: {change}.", place=place, change=reason) if place else Message("{reason}.", reason=reason)
        )

    return sentences(*map(explain, error.errors()))
