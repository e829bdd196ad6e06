"""The demo's synthetic ratings. They go the way that an organizer's do, from a pack to an import."""

from collections.abc import Mapping
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from speechboard.accounts.models import User
from speechboard.challenges.models import Phase
from speechboard.results.ratings import imports, packs
from speechboard.results.visibility import access
from speechboard_scoring.printing.spreadsheet import csv_file

LISTENERS = 16


def rate_at_random(organizer: User, phase: Phase, means: Mapping[str, float]) -> None:
    """`means` has the true mean of each system, by its name. The task has one scale."""
    (scale,) = phase.task.rating_scales
    allowed, random = access(organizer, phase), Random(0)
    pack = packs.make_pack(allowed, packs.MAX_ITEMS, "demo", has_references=False)
    system_of = dict(phase.submissions.values_list("pk", "system_name"))
    leniency = [random.gauss(0, 0.3) for _ in range(LISTENERS)]
    rows: list[list[object]] = [["clip", "listener", scale.key]]
    for clip in sorted(pack.clips, key=lambda clip: (system_of[clip.submission], clip.item)):
        if clip.is_answered and system_of[clip.submission] in means:
            quality = random.gauss(means[system_of[clip.submission]], 0.3)
            for listener in random.sample(range(LISTENERS), LISTENERS // 2):
                rows.append(
                    [clip.name, listener, min(5, max(1, round(random.gauss(quality + leniency[listener], 0.6))))]
                )
    with TemporaryDirectory() as folder:
        (path := Path(folder, "synthetic-ratings.csv")).write_bytes(csv_file(rows))
        preview, _ = imports.read_upload(allowed, path, path.name)
    assert preview
    plan = imports.plan_import(allowed, preview, {scale.key: scale})
    if not plan.changes_nothing:  # An earlier start may have come this far.
        imports.apply_import(allowed, preview, plan, plan.token)
    imports.set_complete(access(organizer, phase), True)  # The first access remembers that there were no ratings.
