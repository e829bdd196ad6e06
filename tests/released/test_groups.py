"""The splits and the scores of release 0.2.0 stay as they were, though the rule of groups has changed since."""

from pathlib import Path

import pytest

from tests.live.unserved import UnservedSite

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "0.2.0/groups"

ACTS = """
from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import Phase
from speechboard.challenges.setups import replace_reference
from speechboard.core.storage import read_bytes
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.workers.older_setups import review_older_setups
from speechboard.workers.sweeper import follow_scorers
from speechboard_scoring.task import get_task

organizer, team = User.objects.get(name="organizer"), User.objects.get(name="team")
challenge, phases = Challenge.objects.get(), lambda: Phase.objects.of([challenge])
sent = {phase.slug: phase.submissions.get() for phase in phases()}
stored = {phase.slug: (phase.active_setup.private_groups, sent[phase.slug].evaluation.metrics) for phase in phases()}

settings.ALLOWED_HOSTS.append("testserver")
for kind in ("asr", "verification"):
    get_task(kind).warm_up()  # as a worker does, or each job would import it again

def check(act, sender=None, slugs=tuple(stored)):
    "The first submission under the active setup, or else the same file from `sender`."
    drain()
    found = {}
    for phase in phases().filter(slug__in=slugs):
        submission = sent[phase.slug]
        if sender:
            submission = scored(sender, phase, file(read_bytes(submission.file_key), "a.txt"))
        evaluation = submission.evaluations.get(setup=phase.active_setup)
        # A new setup also has the metrics that were added since.
        then = stored[phase.slug][1]
        metrics = {name: {key: now[key] for key in then[name]} for name, now in evaluation.metrics.items()}
        found[phase.slug] = phase.active_setup.private_groups, metrics
    assert found == {slug: stored[slug] for slug in slugs}, act

def switch_to(setup):
    drain()
    switch(organizer, setup)

trials = sent["telling"].evaluation.intervals
assert [set(each) for each in trials.values()] == [{"eer"}] * 3, trials
assert not phases().get(slug="telling").metrics[0].has_interval
review_older_setups()
review_older_setups()
told = list(challenge.audit_entries.filter(actor="Speechboard").values_list("action", flat=True))
assert sum("without listening" in text for text in told) == 1, told
assert sum("48 groups, one for each utterance. The reference has 12" in text for text in told) == 4, told
assert phases().get(slug="small").active_setup.group_counts == {"all": 48, "public": 46, "private": 2}
assert {phase.setups.count() for phase in phases()} == {1}
for _ in range(2):
    follow_scorers()
    drain()
assert {(phase.task.kind, phase.active_setup.version) for phase in phases()} == {("asr", 2), ("verification", 1)}
check("the update")
check("an upload", organizer, ("drawn", "mean", "telling"))
assert all(phase.takes_uploads for phase in phases())

for phase in phases():
    setup = phase.active_setup
    switch_to(replace_reference(phase, file(read_bytes(setup.reference_key) + b"\\n", setup.reference_name)))
check("a correction")

for kind in ("asr", "verification"):
    type(get_task(kind)).version += 1
for _ in range(2):
    follow_scorers()
    drain()
assert {(phase.task.kind, phase.active_setup.version) for phase in phases()} == {("asr", 4), ("verification", 3)}
check("an upgrade of the scorer")

for phase in phases().filter(task__kind="asr"):
    edit(phase, option_normalize="whisper-basic")
    switch_to(phase.setups.first())
assert {phase.active_setup.version for phase in phases().filter(task__kind="asr")} == {5}
check("an edited option")
assert all(phase.takes_uploads for phase in phases())

with open(bundle := pathlib.Path(os.environ["SPEECHBOARD_DATA_DIR"], "exported.zip"), "wb") as target:
    export_bundle(challenge, target)
for number, path in enumerate([bundle, pathlib.Path("tests/released/0.2.0/groups/bundle.zip")]):
    change(challenge, slug=f"earlier-{number}")
    try:
        challenge = import_bundle(path, organizer)
    except NeedsConsent as question:  # its phases split one reference in different ways
        challenge = import_bundle(path, organizer, question.consent)
    drain()
    for phase in phases().filter(task__kind="asr", active_setup=None):  # so do those that have it in another file
        assert phase.setups.get().findings[0]["code"] == "shared-reference"
        switch_to(phase.setups.get())
    check(path.name, organizer, ("drawn", "small", "listed", "mean"))
    # Here it would go live for the first time.
    assert phases().get(slug="telling").setups.get().findings[0]["code"] == "ids-tell-answers"
"""


def test_no_item_changes_sides_and_no_score_moves(tmp_path):
    site = UnservedSite(tmp_path)
    site.run("restore", STORED / "backup.zip").check_returncode()
    site.script(ACTS)
