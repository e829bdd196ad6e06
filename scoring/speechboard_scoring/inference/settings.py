"""How the models on this machine are run, from the worker's environment."""

from pydantic import Field

from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.messages import Message
from speechboard_scoring.system.variables import BadVariable, Variables

DEFAULT_BATCH_SIZE = 8


class Settings(Variables):
    batch_size: int | None = Field(None, ge=1, description=Message("a whole number above 0"))
    comet_python: str = ""
    beats_python: str = ""
    beats_folder: str = ""
    ecapa_python: str = ""
    ecapa_folder: str = ""


def read_settings() -> Settings:
    try:
        return Settings.read()
    except BadVariable as error:
        raise ModelMissing(Message("The worker that runs the models is not set up. {error}", error=error)) from None
