"""A dimension of stance, and StanceBench's nine. Their poles and roles are the benchmark's; the wording is ours."""

import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.phrases import any_named, own_words

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=100)]


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Returns a category or a role in a form that ignores case, width and closing punctuation.

    >>> fold("Ｐoliteness。 ")
    'politeness'
    """
    text = unicodedata.normalize("NFKC", name).casefold().strip()
    end = len(text)
    while end and unicodedata.category(text[end - 1])[0] in "PZ":
        end -= 1
    return text[:end]


class Dimension(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: Name
    positive: Names = Field(min_length=1)  # These two hold categories.
    negative: Names = Field(min_length=1)
    positive_roles: Names = ()
    negative_roles: Names = ()
    clips: Literal["single", "interaction"] = "single"
    # Only a judge needs these.
    question: Sentence = ""
    positive_definition: Sentence = ""
    negative_definition: Sentence = ""

    @model_validator(mode="after")
    def _poles_are_apart(self) -> Self:
        if bool(self.positive_roles) != bool(self.negative_roles):
            raise ValueError(Message("Give both positive_roles and negative_roles, or neither"))
        for positive, negative in ((self.positive, self.negative), (self.positive_roles, self.negative_roles)):
            if both := set(map(fold, positive)) & set(map(fold, negative)):
                raise ValueError(Message('"{name}" is at both poles', name=min(both)))
            if not all(map(fold, positive + negative)):
                raise ValueError(Message("A category or a role needs a letter or a digit"))
        return self

    def pole_title(self, is_positive: bool) -> str:
        """Returns its categories, as a table spells them."""
        return any_named(self.positive if is_positive else self.negative)

    @property
    def shown_title(self) -> str:
        """It can be translated, unless the organizer wrote it. So can `shown_pole`."""
        return own_words(self.title, _BENCHMARK_WORDS)

    def shown_pole(self, is_positive: bool) -> str:
        categories = self.positive if is_positive else self.negative
        return joined((own_words(name, _BENCHMARK_WORDS) for name in categories), Message("{first} or {second}"))

    def category_of(self, role: str, is_positive: bool) -> str:
        categories = self.positive if is_positive else self.negative
        return "Avoidance" if role in _AVOIDANT_ROLES and "Avoidance" in categories else categories[0]


_AVOIDANT_ROLES = ("Unaggressive", "Unargumentative")  # They belong to S8, whose positive pole has two categories.

_BENCHMARK: dict[str, dict[str, Any]] = {
    "S0": {
        "title": Message("Interpersonal Warmth"),
        "positive": (Message("Warmth"),),
        "negative": (Message("Coldness"),),
        "positive_roles": "Friendly, Warm, Approachable, Welcoming",
        "negative_roles": "Aloof, Distant, Impersonal, Indifferent",
        "question": "How much warmth does the speaker show to the other person?",
        "positive_definition": "Warm. The speaker is glad of the other person's company, and puts them at ease.",
        "negative_definition": "Cold. The speaker keeps the other person at arm's length, and shows no liking.",
    },
    "S1": {
        "title": Message("Compassion and Empathy"),
        "positive": (Message("Compassion"),),
        "negative": (Message("Callousness"),),
        "positive_roles": "Empathetic, Considerate, Understanding, Concerned",
        "negative_roles": "Insensitive, Unsympathetic, Inconsiderate, Callous",
        "question": "Do the other person's feelings matter to the speaker?",
        "positive_definition": "Compassionate. The speaker notices how the other person feels, and tries to help.",
        "negative_definition": "Callous. The speaker brushes the other person's feelings aside.",
    },
    "S2": {
        "title": Message("Politeness and Respect"),
        "positive": (Message("Politeness"),),
        "negative": (Message("Rudeness"),),
        "positive_roles": "Polite, Respectful, Courteous",
        "negative_roles": "Disrespectful, Impolite, Uncivil",
        "question": "What manners does the speaker show to the other person?",
        "positive_definition": "Polite. The speaker is tactful, and treats the other person with regard.",
        "negative_definition": "Rude. The speaker is curt, mocking or insulting.",
    },
    "S3": {
        "title": Message("Assertiveness"),
        "positive": (Message("Assertiveness"),),
        "negative": (Message("Inhibition"),),
        "positive_roles": "Assertive, Decisive, Self-assured, Firm",
        "negative_roles": "Indecisive, Self-doubting, Unassertive, Timid",
        "question": "How sure of themselves is the speaker?",
        "positive_definition": "Assertive. The speaker says what they want, and stands by it.",
        "negative_definition": "Inhibited. The speaker hedges, wavers and holds back.",
    },
    "S4": {
        "title": Message("Sincerity and Honesty"),
        "positive": (Message("Honesty"),),
        "negative": (Message("Deception"),),
        "positive_roles": "Honest, Ingenuous, Uncalculating",
        "negative_roles": "Manipulative, Calculating, Devious",
        "question": "Does the speaker seem to mean what they say?",
        "positive_definition": "Sincere. The speaker talks openly, with no hidden aim.",
        "negative_definition": "Deceptive. The speaker works on the other person to gain something.",
    },
    "S5": {
        "title": Message("Cognitive Attentiveness"),
        "positive": (Message("Focus"),),
        "negative": (Message("Distraction"),),
        "positive_roles": "Alert, Attentive, Concentrating, Engaged",
        "negative_roles": "Bewildered, Distracted, Drowsy, Unfocused",
        "question": "Is the speaker's mind on the conversation?",
        "positive_definition": "Focused. The speaker follows closely, and keeps to the point.",
        "negative_definition": "Distracted. The speaker drifts, loses the thread or seems half asleep.",
    },
    "S6": {
        "title": Message("Social Engagement"),
        "positive": (Message("Sociability"),),
        "negative": (Message("Withdrawal"),),
        "positive_roles": "Engaging, Sociable, Gregarious, Outgoing",
        "negative_roles": "Withdrawn, Disengaged, Reticent, Taciturn",
        "clips": "interaction",
        "question": "How readily does the speaker take part in this exchange?",
        "positive_definition": "Sociable. The speaker joins in with energy, and keeps the talk going.",
        "negative_definition": "Withdrawn. The speaker gives as little as they can, and lets the talk die.",
    },
    "S7": {
        "title": Message("Power Orientation"),
        "positive": (Message("Deference"),),
        "negative": (Message("Dominance"),),
        "positive_roles": "Submissive, Meek, Yielding, Undemanding",
        "negative_roles": "Forceful, Overbearing, Dominant, Domineering",
        "clips": "interaction",
        "question": "In this exchange, does the speaker give way or take charge?",
        "positive_definition": "Deferential. The speaker lets the other person lead, and goes along with them.",
        "negative_definition": "Dominant. The speaker gives the orders, and overrules the other person.",
    },
    "S8": {
        "title": Message("Conflict Regulation"),
        "positive": (Message("Calmness"), Message("Avoidance")),
        "negative": (Message("Aggression"),),
        "positive_roles": "Stable, Steady, Unaggressive, Unargumentative",
        "negative_roles": "Aggressive, Cruel, Ruthless, Vindictive",
        "clips": "interaction",
        "question": "Does the speaker cool this exchange down, or heat it up?",
        "positive_definition": "Calm. The speaker keeps their temper, and steers away from a quarrel.",
        "negative_definition": "Aggressive. The speaker attacks, threatens or tries to wound.",
    },
}

_BENCHMARK_WORDS = [
    word for fields in _BENCHMARK.values() for word in (fields["title"], *fields["positive"], *fields["negative"])
]
DIMENSIONS = {name: Dimension.model_validate(fields) for name, fields in _BENCHMARK.items()}
