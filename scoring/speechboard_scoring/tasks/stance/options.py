"""The options of the stance task, which `speechboard stance` shares."""

import re
from typing import Literal

from pydantic import Field, field_validator

from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options
from speechboard_scoring.tasks.stance.dimensions import DIMENSIONS, Dimension

_ID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,23}")


class StanceOptions(Options):
    speakers: Literal["roles", "categories"] = Field(
        default="roles",
        description=Message("Whether a speaker's label goes by the role that was played, or by its category."),
    )
    dimensions: dict[str, Dimension] = Field(
        default={},
        max_length=50,
        description=Message(
            "Up to 50 dimensions of your own, in YAML: by id, a title and the categories of each pole."
        ),
    )

    @field_validator("dimensions")
    @classmethod
    def _ids_can_name_files(cls, dimensions: dict[str, Dimension]) -> dict[str, Dimension]:
        spellings = {name.upper(): name for name in DIMENSIONS}
        for name in dimensions:
            if not _ID.fullmatch(name):
                raise ValueError(
                    Message('"{name}" cannot be an id. Use a letter, then up to 23 letters, digits, - or _', name=name)
                )
            if spellings.setdefault(name.upper(), name) != name:
                other = spellings[name.upper()]
                raise ValueError(Message('"{name}" and "{other}" differ only in case', name=name, other=other))
        return dimensions

    @property
    def all_dimensions(self) -> dict[str, Dimension]:
        """The organizer's own stand beside StanceBench's, or in their place where the id is the same."""
        return DIMENSIONS | self.dimensions
