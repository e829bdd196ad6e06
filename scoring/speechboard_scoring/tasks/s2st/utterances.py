"""What the readers hand to the scorers."""

from dataclasses import dataclass

from speechboard_scoring.audio.clips import Clip


@dataclass(frozen=True)
class Utterance:
    """An item of the reference. A field that the reference lacks is None."""

    id: str
    text: str | None
    text_with_events: str | None
    translation: str | None  # It is in the target language.
    emotion: str | None
    style: str | None
    caption: str | None
    clip: Clip | None
    split: str | None = None  # It is "normal" or "event" where the reference joins the two.

    @property
    def apart_from_events(self) -> "Utterance":
        """Returns the utterance as the metrics of the normal split see it."""
        return Utterance(self.id, None, None, None, None, None, None, None) if self.split == "event" else self

    @property
    def tagged_text(self) -> str | None:
        """Returns what the metrics of sound events compare with."""
        return None if self.split == "normal" else self.text_with_events


@dataclass(frozen=True)
class Hypothesis:
    """A failed or missing row has empty text and no clip. A copy of the source has no clip either."""

    text: str | None  # It is None in a submission of clips alone.
    clip: Clip | None


@dataclass(frozen=True)
class Languages:
    source: str  # perhaps a guess, or "und"
    target: str
