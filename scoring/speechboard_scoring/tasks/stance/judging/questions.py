"""Questions in the form of StanceBench's `questions_main.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from speechboard_scoring.files import File, parse_json
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.stance.dimensions import Dimension, fold


class _Question(BaseModel):
    stance_id: str
    question: str = Field(min_length=1)
    related_categories: list[str] = []
    positive_defination: str = Field(min_length=1)  # StanceBench spells it so.
    negative_defination: str = Field(min_length=1)


class _Questions(BaseModel):
    outside_judge: list[_Question]


def with_questions(dimensions: Mapping[str, Dimension], path: Path) -> dict[str, Dimension]:
    """In the file's wording. It must have every one of them, so that a run never mixes two."""
    try:
        text = "".join(raw_lines(File(path.name, path)))
        questions = _Questions.model_validate(parse_json(text)).outside_judge
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "The file"
        raise UsageError(f'"{path}" is not a file of questions. {place}: {problem["msg"]}.') from None
    except ValueError as fault:
        raise UsageError(f'"{path}" is not valid JSON: {fault}.') from None
    reworded = {}
    for name, dimension in dimensions.items():
        found = [each for each in questions if fold(each.stance_id) == fold(name)]
        if len(found) != 1:
            raise UsageError(f'"{path}" must have one question with the stance_id {name}, and has {len(found)}.')
        categories = found[0].related_categories
        if categories and fold(categories[0]) not in map(fold, dimension.positive):
            message = f'In "{path}", {name} starts with "{categories[0]}", but its positive pole is'
            raise UsageError(f'{message} "{dimension.pole_title(True)}". Its scores would mean something else.')
        wording = {
            "question": found[0].question,
            "positive_definition": found[0].positive_defination,
            "negative_definition": found[0].negative_defination,
        }
        reworded[name] = dimension.model_copy(update=wording)
    return reworded


def question_record(name: str, dimension: Dimension) -> dict[str, Any]:
    question = _Question(
        stance_id=name,
        question=dimension.question,
        related_categories=[*dimension.positive, *dimension.negative],
        positive_defination=dimension.positive_definition,
        negative_defination=dimension.negative_definition,
    )
    return _Questions(outside_judge=[question]).model_dump()
