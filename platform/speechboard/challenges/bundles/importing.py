"""Creating or updating a challenge from a bundle. Parts are matched by slug, and no phase is ever removed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import models, transaction

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.bundles.reading import Bundle, BundleError, open_bundle
from speechboard.challenges.bundles.schema import Entry, Named, PhaseEntry, TaskEntry
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Page, Phase, PublishedResult, Task, Track
from speechboard.challenges.setups import add_setup
from speechboard.challenges.terms import set_terms
from speechboard.core.errors import NotAllowed
from speechboard.core.jobs import Status
from speechboard_scoring.task import UsageError

M = TypeVar("M", bound=models.Model)
N = TypeVar("N", bound=Named)


@dataclass(frozen=True)
class _WantedSetup:
    phase: Phase
    entry: PhaseEntry
    options: dict[str, object]
    key: str


def import_bundle(path: Path, user: User | None = None) -> Challenge:
    with open_bundle(path) as bundle:
        return apply_bundle(bundle, user)


def apply_bundle(bundle: Bundle, user: User | None) -> Challenge:
    """A fault in the manifest changes nothing. New references are left for a worker to check."""
    with transaction.atomic():
        challenge = _save_challenge(bundle, user)
        wanted = list(_save_tracks(bundle, challenge))
        invalidate_boards(challenge)
    for setup in wanted:
        _add_setup_if_changed(bundle, setup)
    return challenge


def _save_challenge(bundle: Bundle, user: User | None) -> Challenge:
    manifest = bundle.manifest
    existing = Challenge.objects.filter(slug=manifest.slug).first()
    if user and existing and not existing.is_organized_by(user):
        raise BundleError(f'slug: another challenge has the slug "{manifest.slug}". Choose another one.')
    if user and not existing and not (user.is_staff or user.is_superuser):
        raise NotAllowed("Your account may update its own challenges, but may not create one.")
    challenge = _save(existing or Challenge(), manifest, "")
    if user and not existing:
        challenge.organizers.add(user)
    set_terms(challenge, bundle.text(manifest.terms_file, "terms") if manifest.terms_file else "")
    audit(user, challenge, "Imported a bundle.")
    for position, (key, entry) in enumerate(_keyed(manifest.pages, "pages")):
        page = _by_slug(Page, entry, challenge=challenge)
        page.position, page.body = position, bundle.text(entry.file, f"{key}.file")
        _save(page, entry, key)
    return challenge


def _save_tracks(bundle: Bundle, challenge: Challenge) -> Iterator[_WantedSetup]:
    for track_key, track_entry in _keyed(bundle.manifest.tracks, "tracks"):
        track = _save(_by_slug(Track, track_entry, challenge=challenge), track_entry, track_key)
        for key, entry in _keyed(track_entry.tasks, f"{track_key}.tasks"):
            yield from _save_task(bundle, _save(_by_slug(Task, entry, track=track), entry, key), entry, key)


def _save_task(bundle: Bundle, task: Task, task_entry: TaskEntry, task_key: str) -> Iterator[_WantedSetup]:
    task.published_results.all().delete()
    for index, result in enumerate(task_entry.published):
        _save(PublishedResult(task=task), result, f"{task_key}.published[{index}]")
    for key, entry in _keyed(task_entry.phases, f"{task_key}.phases"):
        phase = _by_slug(Phase, entry, task=task)
        # A reveal cannot be taken back, so an older bundle must not reopen the phase.
        dates = {name: getattr(phase, name) for name in ("opens_at", "closes_at", "reveal_at") if phase.is_revealed}
        _save(phase, entry.model_copy(update=dates), key)
        if entry.private_share and entry.private_groups:
            raise BundleError(f"{key}: give private_share or private_groups, not both.")
        texts = {name: bundle.text(file, f"{key}.option_files.{name}") for name, file in entry.option_files.items()}
        try:
            options = task.scorer.parse_options(entry.options | texts).model_dump(mode="json", exclude_unset=True)
        except UsageError as error:
            raise BundleError(f"{key}.options: {error}") from None
        if entry.reference:
            bundle.find(entry.reference, f"{key}.reference")
            yield _WantedSetup(phase, entry, options, f"{key}.reference")


def _add_setup_if_changed(bundle: Bundle, wanted: _WantedSetup) -> None:
    entry = wanted.entry
    with bundle.as_one_file(entry.reference or "", wanted.key) as reference:
        digest = hashlib.sha256()
        for chunk in reference.chunks():
            digest.update(chunk)
        same = wanted.phase.setups.exclude(status__in=[Status.REJECTED, Status.FAILED]).filter(
            reference_sha256=digest.hexdigest()
        )
        if not any(
            setup.has_rules(wanted.options, entry.private_share, entry.private_groups)
            and entry.split_seed in ("", setup.split_seed)
            for setup in same
        ):
            add_setup(
                wanted.phase, reference, wanted.options, entry.private_share, entry.private_groups, entry.split_seed
            )


def _keyed(entries: Sequence[N], parent: str) -> Iterator[tuple[str, N]]:
    slugs = [entry.slug for entry in entries]
    for index, entry in enumerate(entries):
        if slugs.index(entry.slug) != index:
            raise BundleError(f'{parent}[{index}].slug: "{entry.slug}" is used twice.')
        yield f"{parent}[{index}]", entry


def _by_slug(model: type[M], entry: Named, **parent: Any) -> M:
    return model._default_manager.filter(slug=entry.slug, **parent).first() or model(**parent)


def _save(row: M, entry: Entry, key: str) -> M:
    for field in row._meta.concrete_fields:
        if field.name in type(entry).model_fields:
            setattr(row, field.name, getattr(entry, field.name))
    try:
        row.full_clean()
    except ValidationError as error:
        problems = error.message_dict.items()
        raise BundleError(*(f"{key}.{name}: {' '.join(texts)}".lstrip(".") for name, texts in problems)) from None
    row.save()
    return row
