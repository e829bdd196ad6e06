"""What a form or an upload's metadata says in answer to a challenge's questions."""

from collections.abc import Mapping
from typing import Any

from speechboard.challenges.replies import Given


def given_under(prefix: str, *sources: Mapping[str, Any]) -> Given:
    return {key.removeprefix(prefix): each[key] for each in sources for key in each if key.startswith(prefix)}
