"""A bundle that does not say how to group must not change the groups of a phase that an earlier release made."""

from speechboard.challenges.bundles.schema import PhaseEntry
from speechboard.challenges.models import Setup
from speechboard_scoring.statistics.averaging import GROUPS
from speechboard_scoring.statistics.groups import LEGACY

LAST_LEGACY_FORMAT = 1


def kept_groups(base: Setup | None, entry: PhaseEntry, bundle_format: int) -> dict[str, object]:
    """The option `group_by`, where the bundle's own options should start from the legacy groups."""
    if base:
        is_legacy = base.stated_options.get("group_by") == LEGACY
    else:
        fixes_split = entry.private_groups or (entry.private_share and entry.split_seed)
        is_legacy = bundle_format <= LAST_LEGACY_FORMAT and bool(fixes_split or entry.options.get("average") == GROUPS)
    return {"group_by": LEGACY} if is_legacy else {}
