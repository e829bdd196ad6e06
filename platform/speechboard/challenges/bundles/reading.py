"""Reading a bundle: a folder or archive with `challenge.yaml`, Markdown pages and references."""

import io
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import yaml
from django.core.files import File as DjangoFile
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from speechboard.challenges.bundles.schema import Manifest
from speechboard.challenges.changes import LeftOut
from speechboard.core.errors import Refused
from speechboard_scoring.files import File, read_lines
from speechboard_scoring.files.packing import write_zip
from speechboard_scoring.messages import translated
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import validation_reason

M = TypeVar("M", bound=BaseModel)

MANIFEST = "challenge.yaml"
MAX_TEXT_BYTES = 1 << 20
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
# Text that is copied from a web page may have a no-break or full-width space in the indentation or after a key.
_FALSE_SPACE = re.compile(r"^[ -]*(?:\w+:)?([\xa0\u3000])", re.MULTILINE)


class BundleError(Refused):
    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def fault(place: str, problem: str) -> BundleError:
    """`place` is a key of the manifest, or a file."""
    return BundleError(placed(place, problem))


def placed(place: str, problem: str) -> str:
    return _("{place}: {problem}").format(place=place, problem=problem)


def find_in(files: Mapping[str, File], name: str) -> dict[str, File]:
    """Returns a folder's files by their paths in it, or one file under the empty name."""
    name = posixpath.normpath(name.replace("\\", "/"))
    if name in files:
        return {"": files[name]}
    return {path.removeprefix(f"{name}/"): file for path, file in files.items() if path.startswith(f"{name}/")}


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, File]  # The keys are paths from the manifest's folder.
    manifest: Manifest
    is_converted: bool = False  # It was made for another platform.
    left_out: Sequence[LeftOut] = ()

    def text(self, name: str, key: str) -> str:
        files = self.find(name, key)
        if list(files) != [""]:
            raise fault(key, _('"{name}" is a folder. Name a file.').format(name=name))
        return text_of(files[""])

    def find(self, name: str, key: str) -> dict[str, File]:
        inside = find_in(self.files, name)
        if not inside:
            problem = _('the bundle holds no "{name}". Paths start at the folder of {file}.')
            raise fault(key, problem.format(name=name, file=MANIFEST))
        return inside

    @contextmanager
    def as_one_file(self, name: str, key: str) -> Iterator[DjangoFile]:
        """A folder becomes a zip that depends on its contents alone, so that equal folders have equal hashes."""
        files = self.find(name, key)
        if "" in files:
            with files[""].path.open("rb") as file:
                yield DjangoFile(file, posixpath.basename(files[""].name))
            return
        with TemporaryFile() as packed:
            write_zip(files, packed)
            yield DjangoFile(packed, f"{Path(name).name}.zip")


class _Loader(yaml.SafeLoader):
    """YAML would read `007` as 7 and `no` as false. Here scalars stay text until the schema reads them."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0].endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    # They also stay text under a tag such as `!!bool`, whose own constructor crashes on an unexpected value.
    yaml_constructors = yaml.SafeLoader.yaml_constructors | {
        f"tag:yaml.org,2002:{tag}": yaml.SafeLoader.construct_yaml_str
        for tag in ("binary", "bool", "float", "int", "timestamp")
    }

    def compose_scalar_node(self, anchor: dict[object, yaml.Node]) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        # JSON is YAML too, and spells an emoji as two surrogates.
        node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if found := _UNSTORABLE.search(node.value):
            problem = _("{character} is not a character that can be stored. Remove it.")
            raise _fault_at(node, problem.format(character=ascii(found[0])))
        return node

    def compose_mapping_node(self, anchor: dict[object, yaml.Node]) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault_at(key, _("a key must be plain text. Put it in quotes."))
            if key.value in seen:
                raise _fault_at(key, _('"{key}" is given twice.').format(key=key.value))
            seen.add(key.value)
        return node

    def construct_document(self, node: yaml.Node) -> object:
        _check_size(node)
        return super().construct_document(node)


def _fault_at(node: yaml.Node, message: str) -> BundleError:
    return fault(line_of(node.start_mark.line + 1, node.start_mark.name), message)


def line_of(number: int, file: str) -> str:
    return _("{file}, line {number}").format(file=file, number=number)


def parse(text: str, model: type[M], file: str, complete: Callable[[Any], object] = lambda values: values) -> M:
    """`complete` may add keys before the values are validated."""
    stream = io.StringIO(text)
    stream.name = file  # The marks of its nodes then name it.
    try:
        return validated(complete(yaml.load(stream, _Loader)), model, file)
    except BundleError as error:
        problems = list(error.problems)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problems = [placed(line_of(line, file), _("this is not valid YAML ({cause}).").format(cause=error.problem))]
    except (yaml.YAMLError, OverflowError, RecursionError, ValueError) as error:
        problems = [_("{file} is not valid YAML: {cause}").format(file=file, cause=error)]
    if found := _FALSE_SPACE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        problem = _("YAML does not take {character} for a space. Type a plain one.")
        problems.append(placed(line_of(line, file), problem.format(character=ascii(found[1]))))
    raise BundleError(*problems)


def validated(values: object, model: type[M], file: str) -> M:
    try:
        return model.model_validate(values, context=values if isinstance(values, dict) else None)
    except ValidationError as error:
        raise BundleError(*(placed(_key(each["loc"]) or file, _reason(each)) for each in error.errors())) from None


def _check_size(root: yaml.Node) -> None:
    """Aliases let a few lines stand for billions of values. They are counted before merges (`<<`) are expanded."""
    pending = [root]
    for _step in range(MAX_TEXT_BYTES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            pending += (value for _name, value in node.value)
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        if len(pending) > MAX_TEXT_BYTES:
            break
    problem = _("{file} stands for over a million values. Use fewer aliases.")
    raise BundleError(problem.format(file=root.start_mark.name))


def _key(location: Sequence[int | str]) -> str:
    parts = (part for part in location if part != "[key]")  # pydantic adds this for a fault in a key itself.
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")


def _reason(problem: Mapping[str, Any]) -> str:
    return _("{reason}.").format(reason=translated(validation_reason(problem)))


def text_of(file: File) -> str:
    if file.path.stat().st_size > MAX_TEXT_BYTES:
        problem = _("{name} is larger than 1 MiB, the limit for a page or for {file}.")
        raise BundleError(problem.format(name=file.name, file=MANIFEST))
    lines = dict(read_lines(file, Findings()))
    return "".join(f"{lines.get(number, '')}\n" for number in range(1, max(lines, default=0) + 1))
