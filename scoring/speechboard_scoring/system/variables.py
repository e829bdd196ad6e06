"""Settings from environment variables, for the site and for the models alike."""

from typing import Any, Self

from pydantic import ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from speechboard_scoring.messages import Message, sentences

PREFIX = "SPEECHBOARD_"


class BadVariable(ValueError):
    """The message names the variable and its fix. It never quotes the value, which may hold a password."""


class Variables(BaseSettings):
    """A field is a variable, and its description finishes the sentence "Set it to …"."""

    model_config = SettingsConfigDict(frozen=True, enable_decoding=False, allow_inf_nan=False)

    @classmethod
    def read(cls, prefix: str = PREFIX, **given: str) -> Self:
        """What is `given` takes the place of its variable."""
        try:
            return cls(_env_prefix=prefix, **given)  # type: ignore[call-arg]
        except ValidationError as error:
            raise BadVariable(sentences(*(cls._explain(problem, prefix) for problem in error.errors()))) from None

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, values: dict[str, str]) -> dict[str, str]:
        return {name: text.strip() for name, text in values.items() if text.strip()}

    @classmethod
    def _explain(cls, problem: Any, prefix: str) -> str:
        key = problem["loc"][0]
        for name, field in cls.model_fields.items():
            if key in (name, field.alias):
                variable = field.alias or prefix + name.upper()
                return Message("Set {variable} to {what}.", variable=variable, what=field.description)
        raise LookupError(key)
