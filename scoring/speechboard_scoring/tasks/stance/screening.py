"""The labels, in each way that a released file may write them."""

from collections.abc import Iterator

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.tasks.stance.labels import SIDES
from speechboard_scoring.tasks.stance.reference import Labels
from speechboard_scoring.tasks.stance.tables import KEY_SEPARATOR

_POLES = {"positive": 1, "negative": 0, "true": 1, "false": 0, "1": 1, "0": 0, "-1": 0}


def label_answers(reference: Labels) -> Iterator[LabelAnswer]:
    for conversations in reference.values():
        labels = [label for sides in conversations.values() for label in sides.values()]
        categories = {label.category: int(label.is_positive) for label in labels}
        roles = {label.role: int(label.is_positive) for label in labels}
        for side in SIDES:
            # A row has both speakers, so each side has columns of its own.
            codes = {f"category {side}": categories, f"role {side}": roles, f"pole {side}": _POLES}
            for key, sides in conversations.items():
                if side in sides:
                    yield LabelAnswer(tuple(key.split(KEY_SEPARATOR)), int(sides[side].is_positive), codes)
