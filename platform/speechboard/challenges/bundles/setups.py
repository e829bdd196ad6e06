"""The setup that a bundle asks of a phase: the phase's base setup, with what the bundle states in its place."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from django.core.files import File
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.challenges.bundles.legacy import in_utf8, is_old_export, kept_groups, kept_options
from speechboard.challenges.bundles.reading import Bundle, fault
from speechboard.challenges.bundles.schema import PhaseEntry
from speechboard.challenges.changes import Change
from speechboard.challenges.exposure import Exposure
from speechboard.challenges.legacy_encodings import copy_key
from speechboard.challenges.models import Phase, Setup
from speechboard.challenges.models.task import UPLOADS
from speechboard.challenges.setups import add_setup, discard_setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import UNFINISHED
from speechboard.core.storage import sha256_of
from speechboard_scoring.messages import Message, joined, translated
from speechboard_scoring.options import UsageError

_SETUP_KEYS = {"options", "option_files", "private_share", "private_groups", "split_seed", *UPLOADS[1:]}


@dataclass(frozen=True)
class Reference:
    """A reference, or a program or its example."""

    file: File | None  # It is None for the one that the phase has already.
    sha256: str


@dataclass(frozen=True)
class WantedSetup:
    phase: Phase
    reference: Reference
    options: dict[str, object]
    private_share: float | None
    private_groups: list[str]
    split_seed: str
    program: Reference
    example: Reference

    @property
    def has_split(self) -> bool:
        return bool(self.private_share or self.private_groups)

    @property
    def exposure(self) -> Exposure:
        split = self.private_share, self.private_groups, self.split_seed
        return Exposure.wanted(self.phase, self.reference.sha256, self.options, *split)

    @property
    def exists(self) -> bool:
        """The active setup and the pending ones count, and one that was replaced does not."""
        pending = [setup for setup in self.phase.setups.filter(is_pending=True) if not setup.is_faulty]
        return any(self._matches(setup) for setup in [self.phase.active_setup, *pending] if setup)

    def changes(self, place: str) -> list[Change]:
        """Returns all changes but those of the split, which `exposing_changes` gives."""
        found = [
            Change(
                place,
                Message("setup {version} is discarded", version=setup.version),
                Message("Its private subset goes with it.") if setup.has_split and not self.has_split else "",
            )
            for setup in self._overtaken()
        ]
        base = self.phase.base_setup
        if self.exists:
            return found
        if base is None or self._matches(base):
            return [*found, Change(place, Message("its reference is to be checked"))]
        if base.reference_sha256 != self.reference.sha256:
            found.append(Change(place, Message("a new setup has another reference")))
        if base.program_sha256 != self.program.sha256:
            found.append(Change(place, Message("a new setup has another program")))
        if base.example_sha256 != self.example.sha256:
            found.append(Change(place, Message("a new setup has another example submission")))
        if not base.has_rules(self.options, base.private_share, base.listed_groups):
            found.append(Change.of_field(place, "options", base.stated_options, self.options))
        return found

    def apply(self, user: User | None) -> None:
        self.phase.refresh_from_db()
        if not self.exists:
            split = self.private_share, self.private_groups, self.split_seed
            add_setup(self.phase, self.reference.file, self.options, *split, self.program.file, self.example.file)
        for setup in self._overtaken():
            with suppress(Refused):  # A worker has just passed it over.
                discard_setup(user, setup)

    def _matches(self, setup: Setup) -> bool:
        split = self.private_share, self.private_groups, self.split_seed
        return setup.matches(self.reference.sha256, self.options, *split, (self.program.sha256, self.example.sha256))

    def _overtaken(self) -> list[Setup]:
        """Returns the other unchecked setups, which could become active by themselves."""
        unchecked = self.phase.setups.filter(is_pending=True, upgrade_of=None, status__in=UNFINISHED)
        return [setup for setup in unchecked if not self._matches(setup)]


def open_references(bundle: Bundle, stack: ExitStack) -> tuple[dict[str, Reference], list[Change]]:
    """Returns the files of the setups by their names in the manifest, and a note on each that was converted."""
    references, notes = {}, []
    for key, path, name in _named_references(bundle):
        if name in references:
            continue
        file = stack.enter_context(bundle.as_one_file(name, key))
        if is_old_export(name, path, bundle.manifest.format):
            file, encodings = in_utf8(file, stack)
            if encodings:
                note = Message(
                    "The file is not UTF-8 and was read as {legacy}. If that is not its encoding, save it as UTF-8.",
                    legacy=joined(sorted(encodings)),
                )
                notes.append(Change(name, note))
        references[name] = Reference(file, sha256_of(file))
    return references, notes


def _named_references(bundle: Bundle) -> Iterator[tuple[str, str, str]]:
    """Yields each one's key in the manifest, the path of its phase, and its name."""
    for track_index, track in enumerate(bundle.manifest.tracks):
        for task_index, task in enumerate(track.tasks):
            for index, phase in enumerate(task.phases):
                key = f"tracks[{track_index}].tasks[{task_index}].phases[{index}]"
                for role, name in phase.model_dump(include=set(UPLOADS)).items():
                    if name:
                        yield f"{key}.{role}", f"{track.slug}/{task.slug}/{phase.slug}", name


def wanted_setup(
    phase: Phase, entry: PhaseEntry, key: str, bundle: Bundle, references: dict[str, Reference]
) -> WantedSetup | None:
    """Returns None if the bundle asks for no setup."""
    base, stated = phase.base_setup, entry.model_fields_set
    if entry.private_share and entry.private_groups:
        raise fault(key, _("give private_share or private_groups, not both."))
    texts = {name: bundle.text(file, f"{key}.option_files.{name}") for name, file in entry.option_files.items()}
    given = base.stated_options if base and "options" not in stated else entry.options
    given = kept_groups(base, entry, bundle.manifest.format) | kept_options(base, given) | given
    try:
        options = phase.task.scorer.parse_options(given | texts).model_dump(mode="json", exclude_unset=True)
    except UsageError as error:
        raise fault(f"{key}.options", translated(error)) from None

    share, groups = entry.private_share, entry.private_groups
    if base and not (share or groups):
        share = None if "private_share" in stated else base.private_share
        groups = [] if "private_groups" in stated else base.listed_groups
    reference = references[entry.reference] if entry.reference else None
    # Exports hold the copy of a converted reference, while its setup keeps the hash of the original.
    is_copy = base and reference and base.reference_key == copy_key(reference.sha256)
    if base and (is_copy or (not reference and stated & _SETUP_KEYS)):
        reference = Reference(None, base.reference_sha256)
    if (entry.program or entry.example) and not (phase.task.takes_program and reference):
        raise fault(key, _("program and example need a reference, and a task of the kind program."))
    if reference is None:
        return None
    kept = base.program_hashes if base else ("", "")
    program, example = (
        references[name] if name else Reference(None, sha256)
        for name, sha256 in zip((entry.program, entry.example), kept, strict=True)
    )
    if phase.task.takes_program and not program.sha256:
        raise fault(key, _("name its scoring program under program, and a valid submission under example."))
    return WantedSetup(phase, reference, options, share, groups, entry.split_seed, program, example)
