"""A bundle of an earlier release must give the groups and the scores that it gave there."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File

from speechboard.challenges.bundles.schema import PhaseEntry
from speechboard.challenges.legacy_encodings import convert
from speechboard.challenges.models import Setup
from speechboard.core.jobs import Status
from speechboard_scoring.statistics.averaging import GROUPS
from speechboard_scoring.statistics.groups import LEGACY

LAST_FORMAT_WITH_LEGACY_GROUPS = 1
LAST_FORMAT_WITH_LEGACY_ENCODINGS = 2
KEPT_SAMPLING = {"unset_sampling": "server"}  # A migration gave this to the setups that had served models.


def kept_groups(base: Setup | None, entry: PhaseEntry, bundle_format: int) -> dict[str, object]:
    """Returns the option `group_by` if the phase keeps its legacy groups. The bundle's own options win over it."""
    if base:
        is_legacy = base.stated_options.get("group_by") == LEGACY
    else:
        fixes_split = entry.private_groups or (entry.private_share and entry.split_seed)
        uses_groups = bool(fixes_split or entry.options.get("average") == GROUPS)
        is_legacy = bundle_format <= LAST_FORMAT_WITH_LEGACY_GROUPS and uses_groups
    return {"group_by": LEGACY} if is_legacy else {}


def kept_options(base: Setup | None, given: Mapping[str, object]) -> dict[str, object]:
    """Returns the options by which an upgrade kept a phase as it was, and which its bundle cannot know of."""
    first = base and base.phase.setups.filter(status=Status.CHECKED).last()
    if not (base and first and first.task_version):
        return {}
    migrated = base.phase.task.scorer.migrate_options(dict(given), first.task_version)
    stated = base.stated_options
    migrated = KEPT_SAMPLING | migrated
    return {name: value for name, value in migrated.items() if name in stated and stated[name] == value}


def is_old_export(reference: str, phase_path: str, bundle_format: int) -> bool:
    """An export is known by where it puts a reference. A bundle that a person wrote is never converted."""
    return bundle_format <= LAST_FORMAT_WITH_LEGACY_ENCODINGS and reference.startswith(f"references/{phase_path}/")


def in_utf8(reference: File, stack: ExitStack) -> tuple[File, set[str]]:
    """Returns the reference or its converted copy, and the legacy encodings that it had."""
    copy = Path(stack.enter_context(TemporaryDirectory()), "copy")
    if encodings := convert(reference, copy):
        return File(stack.enter_context(copy.open("rb")), reference.name), encodings
    return reference, encodings
