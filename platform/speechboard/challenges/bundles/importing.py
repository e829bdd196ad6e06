"""Creating or updating a challenge from a bundle.

Parts are matched by slug. What a bundle leaves out stays as it is, be it a key or a whole phase.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import models, transaction

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.bundles.changes import Change, NeedsConsent
from speechboard.challenges.bundles.reading import Bundle, BundleError, open_bundle
from speechboard.challenges.bundles.schema import Entry, Named, PhaseEntry, PublishedEntry, TaskEntry
from speechboard.challenges.bundles.setups import Reference, WantedSetup, open_references, wanted_setup
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Page, Phase, PublishedResult, Task, Track
from speechboard.challenges.terms import set_terms
from speechboard.core.errors import NotAllowed

M = TypeVar("M", bound=models.Model)
N = TypeVar("N", bound=Named)

Tell = Callable[[list[Change]], object]


def import_bundle(path: Path, user: User | None = None, consent: str = "", tell: Tell | None = None) -> Challenge:
    with open_bundle(path) as bundle:
        return apply_bundle(bundle, user, consent, tell)


def apply_bundle(bundle: Bundle, user: User | None, consent: str = "", tell: Tell | None = None) -> Challenge:
    """A fault in the manifest changes nothing, and neither does `NeedsConsent`. Workers check any new references."""
    with ExitStack() as stack:
        run = _Import(bundle, user, open_references(bundle, stack))
        with transaction.atomic():
            challenge = run.save_challenge()
            if any(change.needs_consent for change in run.changes) and consent != NeedsConsent(run.changes).consent:
                raise NeedsConsent(run.changes)
            audit(user, challenge, "\n".join(["Imported a bundle.", *map(str, run.changes)]))
            invalidate_boards(challenge)
        for setup in run.setups:
            setup.apply(user)
    if tell:
        tell(run.changes)
    return challenge


class _Import:
    def __init__(self, bundle: Bundle, user: User | None, references: dict[str, Reference]) -> None:
        self.bundle, self.user, self.references = bundle, user, references
        self.changes: list[Change] = []
        self.setups: list[WantedSetup] = []

    def save_challenge(self) -> Challenge:
        manifest, user = self.bundle.manifest, self.user
        existing = Challenge.objects.select_for_update(no_key=True).filter(slug=manifest.slug).first()
        if user and existing and not existing.is_organized_by(user):
            raise BundleError(f'slug: another challenge has the slug "{manifest.slug}". Choose another one.')
        if user and not existing and not (user.is_staff or user.is_superuser):
            raise NotAllowed("Your account may update its own challenges, but may not create one.")

        challenge = self._save(existing or Challenge(), manifest, "", f"Challenge {manifest.slug}")
        if user and not existing:
            challenge.organizers.add(user)
        if "terms_file" in manifest.model_fields_set:
            text = self.bundle.text(manifest.terms_file, "terms") if manifest.terms_file else ""
            if set_terms(challenge, text) and existing:
                self.changes.append(Change("Terms", "a new version, for everyone to accept" if text else "withdrawn"))
        self._save_pages(challenge)
        for track_key, track_entry in _keyed(manifest.tracks, "tracks"):
            track = _by_slug(Track, track_entry, challenge=challenge)
            self._save(track, track_entry, track_key, f"Track {track_entry.slug}")
            for key, entry in _keyed(track_entry.tasks, f"{track_key}.tasks"):
                self._save_task(_by_slug(Task, entry, track=track), entry, key)
        return challenge

    def _save_pages(self, challenge: Challenge) -> None:
        for position, (key, entry) in enumerate(_keyed(self.bundle.manifest.pages, "pages")):
            page, place = _by_slug(Page, entry, challenge=challenge), f"Page {entry.slug}"
            body = self.bundle.text(entry.file, f"{key}.file")
            if page.pk and body.strip().splitlines() != page.body.strip().splitlines():
                self.changes.append(Change(place, "its text is replaced"))
            if page.pk and position != page.position:
                self.changes.append(Change.of_field(place, "position", page.position, position))
            if page.pk is None and not entry.teams_only and challenge.pages.filter(teams_only=True, body=body).exists():
                self.changes.append(Change(place, "it makes the text of a page for teams public", needs_consent=True))
            page.position, page.body = position, body
            self._save(page, entry, key, place)

    def _save_task(self, task: Task, entry: TaskEntry, key: str) -> None:
        place, was_there = f"Task {task.track.slug}/{entry.slug}", task.pk is not None
        self._save(task, entry, key, place)
        stored = list(task.published_results.values(*PublishedEntry.model_fields))
        if "published" in entry.model_fields_set and stored != [each.model_dump() for each in entry.published]:
            task.published_results.all().delete()
            for index, result in enumerate(entry.published):
                _save_valid(PublishedResult(task=task, **result.model_dump()), f"{key}.published[{index}]")
            if was_there:
                self.changes.append(Change(place, "its published results are replaced"))
        for phase_key, phase_entry in _keyed(entry.phases, f"{key}.phases"):
            self._save_phase(_by_slug(Phase, phase_entry, task=task), phase_entry, phase_key)

    def _save_phase(self, phase: Phase, entry: PhaseEntry, key: str) -> None:
        place, was_there = f"Phase {phase.task.track.slug}/{phase.task.slug}/{entry.slug}", phase.pk is not None
        # The bundle may be older than the reveal, which is no reason to refuse the rest of it.
        kept = {
            name: getattr(phase, name)
            for name in Phase.FIXED_BY_REVEAL
            if phase.is_past_reveal and name in entry.model_fields_set and getattr(entry, name) != getattr(phase, name)
        }
        if kept:
            self.changes.append(Change(place, f"not changed, as its reveal is final: {', '.join(kept)}"))
        self._save(phase, entry.model_copy(update=kept), key, place)
        if setup := wanted_setup(phase, entry, key, self.bundle, self.references):
            self.setups.append(setup)
            self.changes += setup.changes(place) if was_there else []
            own = Challenge.objects.organized_by(self.user) if self.user else Challenge.objects.all()
            if hidden := setup.uncovers(Phase.objects.of(own)):  # as after a slug was changed in the admin
                self.changes.append(Change(place, f'it shows more of the reference of "{hidden}"', needs_consent=True))

    def _save(self, row: M, entry: Entry, key: str, place: str) -> M:
        columns = [field.name for field in row._meta.concrete_fields if field.name in type(entry).model_fields]
        if row.pk is None:
            self.changes.append(Change(place, "added"))
        for name in columns:
            old, new = getattr(row, name), getattr(entry, name)
            if row.pk is None:
                setattr(row, name, new)
            elif name in entry.model_fields_set and old != new:
                setattr(row, name, new)
                self.changes.append(Change.of_field(place, name, old, new, _has_final_results(row)))
        _save_valid(row, key)
        return row


def _has_final_results(row: models.Model) -> bool:
    if isinstance(row, Phase):
        return row.is_past_reveal
    if isinstance(row, Task):
        return any(phase.is_past_reveal for phase in row.phases.all())
    return isinstance(row, Challenge) and any(phase.is_past_reveal for phase in Phase.objects.of([row]))


def _keyed(entries: Sequence[N], parent: str) -> Iterator[tuple[str, N]]:
    slugs = [entry.slug for entry in entries]
    for index, entry in enumerate(entries):
        if slugs.index(entry.slug) != index:
            raise BundleError(f'{parent}[{index}].slug: "{entry.slug}" is used twice.')
        yield f"{parent}[{index}]", entry


def _by_slug(model: type[M], entry: Named, **parent: Any) -> M:
    rows = model._default_manager.select_for_update(no_key=True, of=["self"])
    return rows.filter(slug=entry.slug, **parent).first() or model(**parent)


def _save_valid(row: models.Model, key: str) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        problems = error.message_dict.items()
        raise BundleError(*(f"{key}.{name}: {' '.join(texts)}".lstrip(".") for name, texts in problems)) from None
    row.save()
