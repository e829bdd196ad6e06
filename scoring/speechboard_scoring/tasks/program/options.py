"""What an organizer says of a program's results, in its metadata or as the options of its setup."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from speechboard_scoring.files.record import field_name
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote
from speechboard_scoring.options import Options

MAX_COLUMNS = 50
ITEM, GROUP = "item", "group"

# Databases take a key of digits alone for a place in a list, and cannot look up one with a quotation mark.
_KEY = re.compile(r"(?=.*[^\W\d_])[\w .,@%()/+-]{1,40}")


def is_key(text: str) -> bool:
    return _KEY.fullmatch(text) is not None


def _key(text: str) -> str:
    if not is_key(text):
        message = Message(
            "{key} cannot be a key; use up to 40 letters, digits, spaces and the marks {marks}",
            key=quote(text),
            marks="_.,@%()/+-",
        )
        raise ValueError(message)
    return text


def _field(text: str) -> str:
    if (name := field_name(text)) in ("", ITEM, GROUP):
        raise ValueError(Message("name a field of items.jsonl other than item and group"))
    return name


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError(Message("write one line of plain text"))
    return text


def _distinct(columns: list["Column"]) -> list["Column"]:
    keys = [column.key for column in columns]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(Message("the key {key} is used twice", key=quote(repeated[0])))
    return columns


def _version(text: str) -> str:
    if not re.fullmatch(r"2\.7|3\.\d{1,2}|", text):
        raise ValueError(Message("write a version such as 3.12, or 2.7"))
    return text


Key = Annotated[str, AfterValidator(_key)]
ItemField = Annotated[str, Field(max_length=100), AfterValidator(_printable), AfterValidator(_field)]


class Column(BaseModel):
    """One metric. It has no default direction, as a wrong one would turn the board upside down."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    key: Key
    label: Annotated[str, Field(max_length=60), AfterValidator(_printable)] = ""
    description: Annotated[str, Field(max_length=500), AfterValidator(_printable)] = ""
    better: Literal["higher", "lower", "neither"]
    percent: bool = False
    decimals: int | None = Field(default=None, ge=0, le=10)
    mean: ItemField | None = None
    ratio: tuple[ItemField, ItemField] | None = None
    computation: Literal["avg", "sum", "min", "max"] | None = None
    of: list[Key] = []

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.mean, self.ratio, self.computation))) > 1:
            raise ValueError(Message("give only one of mean, ratio and computation"))
        if bool(self.computation) != bool(self.of):
            raise ValueError(Message("computation needs the keys that it combines, under of"))
        return self

    @property
    def item_fields(self) -> tuple[str, ...]:
        """It is empty for a metric that the program gives only as a total."""
        return self.ratio or ((self.mean,) if self.mean else ())

    @property
    def source(self) -> str:
        """Says, for the signature, how the value comes about. It is empty for a number that is taken as it is."""
        name = self.computation or ("mean" if self.mean else "ratio")
        return f"{self.key}={name}({','.join(parts)})" if (parts := self.of or self.item_fields) else ""


class Declared(BaseModel):
    metrics: Annotated[list[Column], Field(max_length=MAX_COLUMNS), AfterValidator(_distinct)] = Field(
        default=[],
        description=Message(
            "The board's columns, if the program's metadata.yaml lists none. The first one ranks. Write a line for "
            "each, as in: {example}",
            example="- {key: eer, label: EER, better: lower, percent: true}",
        ),
    )
    slices: list[ItemField] = Field(
        default=[], description=Message("Fields of items.jsonl to break the scores down by, such as a language.")
    )
    python: Annotated[str, AfterValidator(_version)] = Field(
        default="", description=Message("The version of Python that the program needs, such as 3.12.")
    )
    file_help: str = Field(default="", max_length=2000, description=Message("Tells teams what to upload, in Markdown."))
    refusal: str = Field(
        default="",
        max_length=1000,
        description=Message("What teams read when the program refuses a file, where they may not see its own words."),
    )


class ProgramOptions(Options, Declared):
    """Each option that is set takes the place of the same key in the program's metadata.

    The command is no option, since only what is in the program's files has been approved.
    """
