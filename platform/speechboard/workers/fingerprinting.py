"""The job that takes a fingerprint. Workers claim it only when nothing waits to be checked or scored."""

from pathlib import Path

from speechboard.core.jobs import Status
from speechboard.core.storage import fetch
from speechboard.submissions.evaluations.copies import as_columns
from speechboard.submissions.models import Evaluation, FingerprintJob
from speechboard.workers import fingerprint_steps
from speechboard.workers.workspace import Workspace, require_release, rules_of
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.statistics.fingerprints import Fingerprint


def take_fingerprint(job: FingerprintJob, space: Workspace) -> None:
    setup, run = job.setup, space.sandbox.run
    require_release(setup)
    rules, sha256 = rules_of(setup, with_withdrawn=False), ""
    taken: Fingerprint | None
    if job.evaluation:
        taken = run(space.folder, Hooks(), fingerprint_steps.of_stored, rules, _fetch_stored(job.evaluation, space))
    else:
        example = fetch(setup.example_key, space.folder / "example" / setup.example_name)
        reference = space.fetch_test_set(setup)
        sha256, taken = run(space.folder, Hooks(), fingerprint_steps.of_example, rules, reference, example)
    job.move(Status.SCORED, reason="", example_sha256=sha256, **(as_columns(taken) if taken else {}))


def _fetch_stored(evaluation: Evaluation, space: Workspace) -> fingerprint_steps.Stored:
    def fetched(key: str, name: str) -> Path | None:
        return fetch(key, space.folder / name) if key else None

    setup = evaluation.setup
    return fingerprint_steps.Stored(
        fetch(evaluation.statistics_key, space.folder / "statistics"),
        space.fetch_items(setup),
        None if setup.scorer.details_are_audio else fetched(setup.details_key, "reference-details"),
        fetched(evaluation.details_key, "answer-details"),
        None if setup.scorer.has_own_marks else space.fetch_test_set(setup),
        None if setup.has_items else space.fetch_submission(evaluation),
    )
