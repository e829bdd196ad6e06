"""What the readers hand to the scorers."""

from dataclasses import dataclass

from speechboard_scoring.files.audio import Clip


@dataclass(frozen=True)
class Utterance:
    """An item of the reference. A field that the reference lacks is None."""

    id: str
    text: str | None
    text_with_events: str | None
    translation: str | None  # in the target language
    emotion: str | None
    style: str | None
    caption: str | None
    clip: Clip | None


@dataclass(frozen=True)
class Hypothesis:
    """A failed or missing row has empty text and no clip. A copy of the source has no clip either."""

    text: str | None  # None in a submission of clips alone
    clip: Clip | None
