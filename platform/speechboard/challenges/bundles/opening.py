"""From a path to a bundle, be it ours or Codabench's."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation import gettext as _

from speechboard.challenges.bundles.codabench import convert, schema
from speechboard.challenges.bundles.reading import MANIFEST, Bundle, BundleError, fault, line_of, parse, text_of
from speechboard.challenges.bundles.schema import Manifest
from speechboard.challenges.models import Challenge
from speechboard_scoring.files import File, open_files
from speechboard_scoring.messages import translated
from speechboard_scoring.messages.findings import Unreadable


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    try:
        with open_files(path) as files, TemporaryDirectory() as scratch:
            if found := _beside(files, MANIFEST, "challenge.yml"):
                yield Bundle(found[1], parse(text_of(found[0]), Manifest, MANIFEST, _with_present_zone))
            elif found := _beside(files, schema.MANIFEST):
                yield convert.as_bundle(schema.read_competition(found[0]), found[1], Path(scratch))
            else:
                problem = _(
                    "This is not a bundle: it has no {file}. `speechboard init FOLDER` writes one to start from."
                )
                raise BundleError(problem.format(file=MANIFEST))
    except Unreadable as error:
        file, line = error.finding.file or path.name, error.finding.line
        raise fault(line_of(line, file) if line else file, translated(error)) from None


def _with_present_zone(values: object) -> object:
    """A challenge keeps its zone if a bundle names none, so the bundle's times are read in that zone."""
    if not (isinstance(values, dict) and isinstance(slug := values.get("slug"), str)):
        return values
    return {**(Challenge.objects.filter(slug=slug).values("time_zone").first() or {}), **values}


def _beside(files: Sequence[File], *names: str) -> tuple[File, dict[str, File]] | None:
    """Returns the manifest, and the files by their paths from its folder."""
    manifests = [file for file in files if posixpath.basename(file.name).lower() in names]
    if not manifests:
        return None
    if len(manifests) > 1:
        problem = _("A bundle holds one {file}, and this one holds {count}.")
        raise BundleError(problem.format(file=names[0], count=len(manifests)))
    root = manifests[0].name.removesuffix(posixpath.basename(manifests[0].name))
    return manifests[0], {file.name.removeprefix(root): file for file in files if file.name.startswith(root)}
