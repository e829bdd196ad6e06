"""A challenge as a bundle. It holds the references and the split, so it is for organizers only."""

import zipfile
from typing import IO, Any

import yaml
from django.db import models

from speechboard.challenges.bundles import schema
from speechboard.challenges.bundles.reading import MANIFEST
from speechboard.challenges.models import Challenge, DataFile, Image, Page, Phase, Question, TrackTask
from speechboard.challenges.models.question import choices_in
from speechboard.core.languages import Translatable
from speechboard.core.storage import add_to_zip

MAX_DATA_BYTES = 64 << 20  # A larger data file is listed without its content.


def export_bundle(challenge: Challenge, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        manifest: dict[str, Any] = {"format": schema.FORMAT} | _fields(challenge, schema.Manifest)
        terms = challenge.current_terms
        manifest["terms"] = "terms.md" if terms else None
        if terms:
            archive.writestr("terms.md", terms.text)
            for language, text in terms.translations_of("text").items():
                archive.writestr(name := f"terms.{language}.md", text)
                manifest["translations"].setdefault(language, {})["terms"] = name
        manifest["pages"] = [_page(page, archive) for page in challenge.pages.all()]
        manifest["announcements"] = [
            _fields(announcement, schema.AnnouncementEntry) for announcement in challenge.announcements.order_by("id")
        ]
        manifest["faq"] = [_fields(entry, schema.FaqItem) for entry in challenge.faq.all()]
        manifest["tracks"] = [
            _fields(track, schema.TrackEntry) | {"tasks": [_task(task, archive) for task in track.tasks.all()]}
            for track in challenge.tracks.all()
        ]
        manifest["images"] = [_image(image, archive) for image in challenge.images.all()]
        manifest["questions"] = [_question(question) for question in challenge.questions.all()]
        manifest["files"] = [_data_file(data, archive) for data in challenge.data_files.all()]
        archive.writestr(MANIFEST, yaml.safe_dump(manifest, allow_unicode=True, sort_keys=False))


def _page(page: Page, archive: zipfile.ZipFile) -> dict[str, Any]:
    stem = f"pages/{page.pk if page.slug.lower().startswith('readme') else page.slug}"  # Readers skip readmes.
    archive.writestr(f"{stem}.md", page.body)
    entry: dict[str, Any] = _fields(page, schema.PageEntry) | {"file": f"{stem}.md"}
    for language, body in page.translations_of("body").items():
        archive.writestr(name := f"{stem}.{language}.md", body)
        entry["translations"].setdefault(language, {})["file"] = name
    return entry


def _question(question: Question) -> dict[str, Any]:
    entry: dict[str, Any] = _fields(question, schema.QuestionEntry) | {"choices": question.choice_list}
    for language, choices in question.translations_of("choices").items():
        entry["translations"][language]["choices"] = choices_in(choices)
    return entry


def _image(image: Image, archive: zipfile.ZipFile) -> str:
    add_to_zip(image.file_key, archive, name := f"images/{image.name}")
    return name


def _data_file(data: DataFile, archive: zipfile.ZipFile) -> dict[str, Any]:
    entry = _fields(data, schema.DataFileEntry) | {"track": data.track.slug if data.track else None}
    if not data.file_key or data.size > MAX_DATA_BYTES:
        return entry
    add_to_zip(data.file_key, archive, name := f"files/data-{data.name}")  # A bare readme would be skipped.
    return entry | {"file": name}


def _task(task: TrackTask, archive: zipfile.ZipFile) -> dict[str, Any]:
    return _fields(task, schema.TaskEntry) | {
        "published": [_fields(result, schema.PublishedEntry) for result in task.published_results.all()],
        "phases": [_phase(phase, archive) for phase in task.phases.all()],
    }


def _phase(phase: Phase, archive: zipfile.ZipFile) -> dict[str, Any]:
    entry, setup = _fields(phase, schema.PhaseEntry), phase.active_setup or phase.base_setup
    if setup is None:
        return entry
    for role in phase.task.uploads:
        if key := getattr(setup, f"{role}_key"):
            entry[role] = f"{role}s/{phase.path}/{getattr(setup, f'{role}_name')}"
            add_to_zip(key, archive, entry[role])
    if setup.program and setup.program.environment:
        # This is a record, which can serve as the program's requirements.txt.
        archive.writestr(
            f"versions/{phase.path}.txt", "".join(f"{each}\n" for each in setup.program.environment.packages)
        )
    return entry | {"options": setup.stated_options} | setup.stated_split


def _fields(row: models.Model, entry: type[schema.Entry]) -> dict[str, Any]:
    """Defaults are stated too, since an import leaves alone what a bundle does not state."""
    columns = {field.name for field in row._meta.concrete_fields}
    values = {field.alias or name: getattr(row, name) for name, field in entry.model_fields.items() if name in columns}
    return values | ({"translations": _translations(row, entry)} if isinstance(row, Translatable) else {})


def _translations(row: Translatable, entry: type[schema.Entry]) -> dict[str, dict[str, str]]:
    """Returns the translations, apart from the texts that are files."""
    found: dict[str, dict[str, str]] = {}
    for name in (name for name in row.TRANSLATED if name in entry.model_fields):
        for language, text in row.translations_of(name).items():
            found.setdefault(language, {})[name] = text
    return found
