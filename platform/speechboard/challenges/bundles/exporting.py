"""A challenge as a bundle. It holds the references and the split, so it is for organizers only."""

import zipfile
from typing import IO, Any

import yaml
from django.db import models

from speechboard.challenges.bundles import schema
from speechboard.challenges.bundles.reading import MANIFEST
from speechboard.challenges.models import Challenge, Page, Phase, Task
from speechboard.core.storage import add_to_zip


def export_bundle(challenge: Challenge, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        manifest: dict[str, Any] = {"format": schema.FORMAT} | _fields(challenge, schema.Manifest)
        terms = challenge.current_terms
        manifest["terms"] = "terms.md" if terms else None
        if terms:
            archive.writestr("terms.md", terms.text)
        manifest["pages"] = [_page(page, archive) for page in challenge.pages.all()]
        manifest["tracks"] = [
            _fields(track, schema.TrackEntry) | {"tasks": [_task(task, archive) for task in track.tasks.all()]}
            for track in challenge.tracks.all()
        ]
        archive.writestr(MANIFEST, yaml.safe_dump(manifest, allow_unicode=True, sort_keys=False))


def _page(page: Page, archive: zipfile.ZipFile) -> dict[str, Any]:
    name = f"pages/{page.pk if page.slug.lower().startswith('readme') else page.slug}.md"  # readers skip readmes
    archive.writestr(name, page.body)
    return _fields(page, schema.PageEntry) | {"file": name}


def _task(task: Task, archive: zipfile.ZipFile) -> dict[str, Any]:
    return _fields(task, schema.TaskEntry) | {
        "published": [_fields(result, schema.PublishedEntry) for result in task.published_results.all()],
        "phases": [_phase(phase, archive) for phase in task.phases.all()],
    }


def _phase(phase: Phase, archive: zipfile.ZipFile) -> dict[str, Any]:
    entry, setup = _fields(phase, schema.PhaseEntry), phase.base_setup
    if setup is None:
        return entry
    name = f"references/{phase.path}/{setup.reference_name}"
    add_to_zip(setup.reference_key, archive, name)
    entry |= {"reference": name, "options": setup.stated_options}
    entry |= {"private_share": setup.private_share, "private_groups": setup.listed_groups}
    return entry | ({"split_seed": setup.split_seed} if setup.private_share else {})


def _fields(row: models.Model, entry: type[schema.Entry]) -> dict[str, Any]:
    """Defaults too, since an import leaves alone what a bundle does not state."""
    columns = {field.name for field in row._meta.concrete_fields}
    return {field.alias or name: getattr(row, name) for name, field in entry.model_fields.items() if name in columns}
