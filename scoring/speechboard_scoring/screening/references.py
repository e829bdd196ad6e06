"""From a reference's file to the answers that are searched for."""

import hashlib
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from speechboard_scoring.answers import LabelAnswer, ReferenceAnswer, TextAnswer
from speechboard_scoring.evaluation import InvalidReference, open_reference
from speechboard_scoring.files import File
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.options import Options, UsageError
from speechboard_scoring.screening.contents import read_contents
from speechboard_scoring.screening.plugins import fields_of, withheld
from speechboard_scoring.task import AnyTask

logger = logging.getLogger(__name__)

_AFTER_ID = re.compile(r"[\s,;]+")

Reading = list[ReferenceAnswer]


def parsed_answers(task: AnyTask, options: Options, path: Path, scratch: Path) -> list[Reading]:
    """Returns nothing if the task cannot read the reference. The default options add it as written, not normalized."""
    readings: list[Reading] = []
    variants = [options]
    with suppress(UsageError):
        variants += [default for default in [task.parse_options({})] if default != options]
    for each in variants:
        try:
            found = _readings(task, each, path, scratch)
        except InvalidReference:
            found = []
        except (OSError, MemoryError):
            raise  # The machine's faults pass, and the search is then tried again.
        except Exception:
            logger.exception("The task %s could not give the answers of a reference.", task.name)
            found = []
        if not (found or readings):
            return []
        readings += [reading for reading in found if reading not in readings]
    return readings


def answers_digest(task: AnyTask, reference: object) -> str:
    """The digest is equal for the same answers in any format and order, and empty if the task does not name them."""
    total = 0
    for answer in task.reference_answers(reference) or ():
        facts = (answer.ids, answer.label) if isinstance(answer, LabelAnswer) else tuple(answer)
        total += int.from_bytes(hashlib.sha256(repr(facts).encode()).digest())
    return f"{total % 2**256:064x}" if total else ""


def line_answers(path: Path, scratch: Path) -> Reading:
    """For a reference whose answers are not known, each line is taken for an id and its answer."""
    answers: Reading = []

    def read(name: str, texts: Iterable[str]) -> None:
        for line in "".join(texts).splitlines()[1:]:
            item, *text = _AFTER_ID.split(line.strip(), maxsplit=1)
            answers.extend(TextAnswer(item, each) for each in text)

    read_contents(File(path.name, path), read, scratch)
    return answers


def _readings(task: AnyTask, options: Options, path: Path, scratch: Path) -> list[Reading]:
    with open_reference(task, path, options) as (reference, _):
        if (declared := task.reference_answers(reference)) is not None:
            return [list(declared)]
        ids = set(task.score(reference, {}, options, Hooks())["item"])
        inputs = fields_of(task.inputs(reference), ids)
        answers = list(withheld(fields_of(reference, ids), inputs))
    if not answers:
        return []
    # The lines find a plain copy of any structure. Where they also hold inputs, they would find those too.
    return [answers] if inputs else [answers, line_answers(path, scratch)]
