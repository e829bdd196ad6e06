"""Creating or updating a challenge from a bundle.

Parts are matched by slug. What a bundle leaves out stays as it is, be it a key or a whole phase.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.bundles.files import open_data_files, open_images
from speechboard.challenges.bundles.opening import open_bundle
from speechboard.challenges.bundles.reading import Bundle, BundleError, fault, placed
from speechboard.challenges.bundles.schema import (
    DataFileEntry,
    Entry,
    Named,
    PageEntry,
    PhaseEntry,
    PublishedEntry,
    TaskEntry,
    stated_translations,
)
from speechboard.challenges.bundles.setups import WantedSetup, open_references, wanted_setup
from speechboard.challenges.changes import Change, NeedsConsent, unanswered
from speechboard.challenges.data_files import set_content, why_not_released
from speechboard.challenges.exposure import Exposure, check_feedback, exposing_changes
from speechboard.challenges.images import put_image
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import (
    Announcement,
    Challenge,
    DataFile,
    FaqEntry,
    Page,
    Phase,
    PublishedResult,
    Question,
    Terms,
    Track,
    TrackTask,
)
from speechboard.challenges.publishing import publishing_changes, template_leftovers
from speechboard.challenges.terms import languages_left_behind, set_terms
from speechboard.core.errors import NotAllowed
from speechboard.core.languages import Translatable, check_translatable, translation_key
from speechboard.core.zones import zone_named
from speechboard_scoring.messages import Message, joined, lines, listed, sentences, translated

M = TypeVar("M", bound=Translatable)
E = TypeVar("E", bound=Entry)
N = TypeVar("N", bound=Named)

NOT_CARRIED_OVER = Message("Not carried over, or not as it was:")

Tell = Callable[[list[Change]], object]


def import_bundle(path: Path, user: User | None = None, consent: str = "", tell: Tell | None = None) -> Challenge:
    with open_bundle(path) as bundle:
        return apply_bundle(bundle, user, consent, tell)


def apply_bundle(bundle: Bundle, user: User | None, consent: str = "", tell: Tell | None = None) -> Challenge:
    """A fault in the manifest changes nothing, and neither does `NeedsConsent`. Workers check any new references."""
    with ExitStack() as stack:
        run = _Import(bundle, user, stack)
        with transaction.atomic(), timezone.override(zone_named(bundle.manifest.time_zone)):
            challenge = run.save_challenge()
            if unanswered(run.changes, consent):
                raise NeedsConsent(run.changes)
            left_out = [listed(NOT_CARRIED_OVER, bundle.left_out)] if bundle.left_out else []
            audit(user, challenge, lines([Message("Imported a bundle."), *left_out, *run.changes]))
            invalidate_boards(challenge)
        for setup in run.setups:
            setup.apply(user)
        for store in run.to_store:  # These come after the references, which data files are screened for.
            store()
    if tell:
        tell([*run.changes, *bundle.left_out])
    return challenge


class _Import:
    def __init__(self, bundle: Bundle, user: User | None, stack: ExitStack) -> None:
        self.bundle, self.user = bundle, user
        # Hashing gigabytes is slow, so it comes before the transaction.
        self.references, self.changes = open_references(bundle, stack)
        self.images, self.data = open_images(bundle, stack), open_data_files(bundle, stack)
        self.to_store: list[Callable[[], object]] = []
        self.setups: list[WantedSetup] = []

    def save_challenge(self) -> Challenge:
        manifest, user = self.bundle.manifest, self.user
        existing = Challenge.objects.select_for_update(no_key=True).filter(slug=manifest.slug).first()
        if existing and self.bundle.is_converted:
            # Its slug comes from its title, so it could overwrite another challenge, or undo the work on this one.
            problem = _(
                'A challenge with the slug "{slug}" exists already, and a Codabench bundle never updates one. '
                "Change it on this site, or give the bundle another title."
            )
            raise BundleError(problem.format(slug=manifest.slug))
        if user and existing and not existing.is_organized_by(user):
            problem = _('another challenge has the slug "{slug}". Choose another one.')
            raise fault("slug", problem.format(slug=manifest.slug))
        if user and not existing and not user.may_create_challenges:
            raise NotAllowed(_("Your account may update its own challenges, but may not create one."))

        was_draft, before = existing and existing.is_draft, _exposures(existing) if existing else {}
        challenge = self._save(existing or Challenge(), manifest, "", Message("Challenge {slug}", slug=manifest.slug))
        if user and not existing:
            challenge.organizers.add(user)
        self._save_terms(challenge, is_new_challenge=not existing)
        self._save_pages(challenge)
        self._save_notices(challenge, is_published=bool(existing and not was_draft))
        for track_key, track_entry in _keyed(manifest.tracks, "tracks"):
            track = _by_slug(Track, track_entry, challenge=challenge)
            self._save(track, track_entry, track_key, Message("Track {slug}", slug=track_entry.slug))
            for key, entry in _keyed(track_entry.tasks, f"{track_key}.tasks"):
                self._save_task(_by_slug(TrackTask, entry, track=track), entry, key)
        self._save_questions(challenge)
        self._save_images(challenge)
        for index, data_entry in enumerate(manifest.files):
            self._save_data_file(challenge, data_entry, f"files[{index}]", is_new_challenge=not existing)
        after = _exposures(challenge) | {each.phase.pk: each.exposure for each in self.setups if not each.exists}
        self.changes += exposing_changes(user, list(before.values()), list(after.values()))
        if not challenge.is_draft and (was_draft or not existing):
            # A new bundle that says "draft: false" means it, unless it is a template that nobody has finished.
            self.changes += (publishing_changes if existing else template_leftovers)(challenge, list(after.values()))
        return challenge

    def _save_terms(self, challenge: Challenge, is_new_challenge: bool) -> None:
        manifest, present, place = self.bundle.manifest, challenge.current_terms or Terms(), Message("Terms")
        text = present.text
        if "terms_file" in manifest.model_fields_set:
            text = self.bundle.text(manifest.terms_file, "terms") if manifest.terms_file else ""
        translations, found = self._translated_files(manifest, "", "terms"), []
        for language, new in translations.items():
            try:
                if new.strip():
                    check_translatable(text)
            except ValidationError as error:
                raise fault(translation_key(language, "terms"), error.messages[0]) from None
            if _lines_of(old := present.translation(language, "text")) != _lines_of(new):
                found.append(_translation_change(place, language, old, new))
        if set_terms(challenge, text, translations):
            renewed = Change(place, Message("a new version, for everyone to accept"))
            # "withdrawn" alone has the translation that suits a team.
            found.append(renewed if text else Change("", Message("Terms: withdrawn.")))
            found += [_left_behind(place, language) for language in languages_left_behind(challenge)]
        self.changes += [] if is_new_challenge else found

    def _save_notices(self, challenge: Challenge, is_published: bool) -> None:
        """Nobody is mailed of an announcement that comes in a bundle."""
        manifest = self.bundle.manifest
        for index, news, row in _matched(Announcement, challenge, manifest.announcements, "title"):
            self._save(row, news, f"announcements[{index}]", Message('Announcement "{title}"', title=news.title))
        for index, item, entry in _matched(FaqEntry, challenge, manifest.faq, "question"):
            place = Message("FAQ entry {number}", number=index + 1)
            if is_published and (entry.pk is None or _lines_of(entry.answer) != _lines_of(item.answer)):
                text = Message(
                    'it publishes an answer to "{question}"', question=Truncator(item.question).chars(80, "…")
                )
                self.changes.append(Change(place, text, Message("An old export would bring back what was taken out.")))
            self._save(entry, item, f"faq[{index}]", place)

    def _save_questions(self, challenge: Challenge) -> None:
        for position, (key, entry) in enumerate(_keyed(self.bundle.manifest.questions, "questions")):
            question = _by_slug(Question, entry, challenge=challenge)
            question.position, question.choices = position, "\n".join(question.choice_list)
            self._save(question, entry, key, Message("Question {slug}", slug=entry.slug))

    def _save_images(self, challenge: Challenge) -> None:
        present = dict(challenge.images.values_list("name", "sha256"))
        for name, content in self.images.items():
            if present.get(name) != content.sha256:
                text = Message("replaced") if name in present else Message("added")
                self.changes.append(Change(Message("Image {name}", name=name), text))
                self.to_store.append(partial(put_image, challenge, content.file))

    def _save_data_file(self, challenge: Challenge, entry: DataFileEntry, key: str, is_new_challenge: bool) -> None:
        stored = challenge.data_files.select_for_update(no_key=True).filter(name=entry.name).first()
        data, place = stored or DataFile(challenge=challenge), Message("Data file {name}", name=entry.name)
        if "track_slug" in entry.model_fields_set:
            track = challenge.tracks.filter(slug=entry.track_slug).first()
            if entry.track_slug and track is None:
                raise fault(f"{key}.track", _('the challenge has no track "{slug}".').format(slug=entry.track_slug))
            if stored and track != data.track:
                self.changes.append(Change.of_field(place, "track", data.track, track))
            data.track = track
        content = self.data[entry.name]
        if content and content.sha256 != data.sha256:
            data.uploaded_by = self.user
            self.to_store.append(partial(set_content, data, content.file))
            if stored:
                why = Message("An old export would undo a correction.") if data.file_key else ""
                self.changes.append(Change(place, Message("its content is replaced"), why))
        self._save(data, entry, key, place)
        refusal = why_not_released(data.audience, entry.track_slug, entry.released_at)
        if refusal and "audience" not in entry.model_fields_set:  # An export states "nobody" beside a stored date.
            raise fault(f"{key}.audience", refusal)
        if not (stored or is_new_challenge) and data.audience != DataFile.Audience.NOBODY:
            text = Message("it is released to: {audience}", audience=str(data.audience))
            self.changes.append(Change(place, text, Message("More people can download this file.")))

    def _save_pages(self, challenge: Challenge) -> None:
        for position, (key, entry) in enumerate(_keyed(self.bundle.manifest.pages, "pages")):
            page, place = _by_slug(Page, entry, challenge=challenge), Message("Page {slug}", slug=entry.slug)
            if page.pk and position != page.position:
                self.changes.append(Change.of_field(place, "position", page.position, position))
            page.position = position
            self._write_page(page, entry, key, place)
            self._save(page, entry, key, place)

    def _write_page(self, page: Page, entry: PageEntry, key: str, place: str) -> None:
        before, body = list(map(_lines_of, page.in_every_language("body"))), self.bundle.text(entry.file, f"{key}.file")
        if page.pk and _lines_of(body) != _lines_of(page.body):
            self.changes.append(Change(place, Message("its text is replaced")))
        page.body = body
        for language, new in self._translated_files(entry, key, "file").items():
            if page.pk and _lines_of(old := page.translation(language, "body")) != _lines_of(new):
                self.changes.append(_translation_change(place, language, old, new))
            page.set_translation(language, "body", new)
        is_private = entry.teams_only if "teams_only" in entry.model_fields_set else page.teams_only
        gained = [text for text in map(_lines_of, page.in_every_language("body")) if text not in before]
        others = page.challenge.pages.filter(teams_only=True)
        private = [_lines_of(text) for other in others for text in other.in_every_language("body")]
        if not is_private and any(text in private for text in gained):
            text = Message("it makes the text of a page for teams public")
            self.changes.append(Change(place, text, Message("Everyone can read this page.")))

    def _save_task(self, task: TrackTask, entry: TaskEntry, key: str) -> None:
        place, was_there = Message("Task {path}", path=f"{task.track.slug}/{entry.slug}"), task.pk is not None
        task.coming_options = [phase.options for phase in entry.phases]
        self._save(task, entry, key, place)
        stored = list(task.published_results.values(*PublishedEntry.model_fields))
        if "published" in entry.model_fields_set and stored != [each.model_dump() for each in entry.published]:
            task.published_results.all().delete()
            for index, result in enumerate(entry.published):
                _save_valid(PublishedResult(task=task, **result.model_dump()), f"{key}.published[{index}]")
            if was_there:
                self.changes.append(Change(place, Message("its published results are replaced")))
        for phase_key, phase_entry in _keyed(entry.phases, f"{key}.phases"):
            self._save_phase(_by_slug(Phase, phase_entry, task=task), phase_entry, phase_key)

    def _save_phase(self, phase: Phase, entry: PhaseEntry, key: str) -> None:
        place, was_there = Message("Phase {path}", path=f"{phase.task.path}/{entry.slug}"), phase.pk is not None
        # The bundle may be older than the reveal, which is no reason to refuse the rest of it.
        kept = {
            name: getattr(phase, name)
            for name in Phase.FIXED_BY_REVEAL
            if phase.is_past_reveal and name in entry.model_fields_set and getattr(entry, name) != getattr(phase, name)
        }
        if kept:
            text = Message("not changed, as its reveal is final: {keys}", keys=joined(kept))
            self.changes.append(Change(place, text))
        feedback = phase.feedback
        self._save(phase, entry.model_copy(update=kept), key, place)
        self.changes += [] if was_there else Change.of_new_phase(place, phase)
        if setup := wanted_setup(phase, entry, key, self.bundle, self.references):
            self.setups.append(setup)
            self.changes += setup.changes(place) if was_there else []
        try:
            check_feedback(feedback, setup.exposure if setup and not setup.exists else Exposure.of(phase))
        except ValidationError as error:
            raise fault(f"{key}.feedback", error.messages[0]) from None

    def _save(self, row: M, entry: Entry, key: str, place: str) -> M:
        keys = type(entry).model_fields.keys() - {"translations"}
        columns = [field.name for field in row._meta.concrete_fields if field.name in keys]
        if row.pk is None:
            self.changes.append(Change(place, Message("added")))
        for name in columns:
            old, new = getattr(row, name), getattr(entry, name)
            if row.pk is None:
                setattr(row, name, new)
            elif name in entry.model_fields_set and old != new:
                setattr(row, name, new)
                self.changes.append(Change.of_field(place, name, old, new, row))
        self._translate(row, entry, place)
        self._note_left_behind(row, place)
        _save_valid(row, key)
        return row

    def _translate(self, row: Translatable, entry: Entry, place: str) -> None:
        """Sets the translations, apart from the texts that are files."""
        for name in (name for name in row.TRANSLATED if name in type(entry).model_fields):
            for language, new in stated_translations(entry, name).items():
                old = row.translation(language, name)
                if _lines_of(old) != _lines_of(new):
                    row.set_translation(language, name, new)
                    if row.pk:
                        self.changes.append(Change.of_field(place, translation_key(language, name), old, new))

    def _note_left_behind(self, row: Translatable, place: str) -> None:
        stored = type(row)._default_manager.filter(pk=row.pk).first() if row.translations else None
        left = {
            language
            for name in row.TRANSLATED
            if stored and _lines_of(getattr(stored, name)) != _lines_of(getattr(row, name))
            for language, text in row.translations_of(name).items()
            if _lines_of(text) == _lines_of(stored.translation(language, name))
        }
        self.changes += [_left_behind(place, language) for language in sorted(left)]

    def _translated_files(self, entry: Entry, key: str, name: str) -> dict[str, str]:
        """Returns the text of each language's file, which is empty for a translation that is to be removed."""
        return {
            language: file and self.bundle.text(file, f"{key}.{translation_key(language, name)}".lstrip("."))
            for language, file in stated_translations(entry, name).items()
        }


def _exposures(challenge: Challenge) -> dict[int, Exposure]:
    return {phase.pk: Exposure.of(phase) for phase in Phase.objects.of([challenge])}


def _lines_of(text: str) -> list[str]:
    """A browser and a file differ in their line ends."""
    return text.strip().splitlines()


def _left_behind(place: str, language: str) -> Change:
    return Change(place, Message("its text in {language} stays as it was, and may be out of date", language=language))


def _translation_change(place: str, language: str, old: str, new: str) -> Change:
    if not old:
        return Change(place, Message("its text in {language} is added", language=language))
    if not new.strip():
        return Change(place, Message("its text in {language} is removed", language=language))
    return Change(place, Message("its text in {language} is replaced", language=language))


def _keyed(entries: Sequence[N], parent: str) -> Iterator[tuple[str, N]]:
    slugs = [entry.slug for entry in entries]
    for index, entry in enumerate(entries):
        if slugs.index(entry.slug) != index:
            raise fault(f"{parent}[{index}].slug", _('"{name}" is used twice.').format(name=entry.slug))
        yield f"{parent}[{index}]", entry


def _matched(model: type[M], challenge: Challenge, entries: Sequence[E], name: str) -> Iterator[tuple[int, E, M]]:
    """Pairs entries that have no slug with their rows, by one text. Of several that share it, the oldest is first."""
    unmatched = list(model._default_manager.filter(challenge=challenge).order_by("pk"))
    for index, entry in enumerate(entries):
        wanted = _lines_of(getattr(entry, name))
        stored = next((row for row in unmatched if _lines_of(getattr(row, name)) == wanted), None)
        if stored:
            unmatched.remove(stored)
        yield index, entry, stored or model(challenge=challenge)


def _by_slug(model: type[M], entry: Named, **parent: Any) -> M:
    rows = model._default_manager.select_for_update(no_key=True, of=["self"])
    return rows.filter(slug=entry.slug, **parent).first() or model(**parent)


def _save_valid(row: models.Model, key: str) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        problems = {f"{key}.{name}".lstrip("."): sentences(*texts) for name, texts in error.message_dict.items()}
        raise BundleError(*(placed(name, translated(text)) for name, text in problems.items())) from None
    row.save()
