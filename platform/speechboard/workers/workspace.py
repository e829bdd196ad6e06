"""What every kind of job needs: its folder, the rules of its setup, and its files from and to the storage."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.core.files import File
from django.core.files.storage import default_storage

from speechboard.challenges.models import Setup
from speechboard.challenges.orphans import schedule_deletion
from speechboard.core.jobs import Superseded
from speechboard.core.storage import fetch, read_bytes, store
from speechboard.submissions.models import Evaluation
from speechboard.workers.sandbox import Outage, Sandbox, TooLong
from speechboard.workers.steps import Rules
from speechboard_scoring.messages import Message


@dataclass(frozen=True)
class Workspace:
    sandbox: Sandbox
    folder: Path
    max_file_bytes: int | None = None

    @property
    def details_path(self) -> Path:
        return self.folder / "details"

    def fetch(self, key: str, target: Path) -> Path:
        if self.max_file_bytes is not None and default_storage.size(key) > self.max_file_bytes:
            raise TooLong
        return fetch(key, target)

    def fetch_submission(self, evaluation: Evaluation) -> Path:
        submission = evaluation.submission
        if self.max_file_bytes is not None and submission.size > self.max_file_bytes:
            raise TooLong  # It may be stored compressed.
        return fetch(submission.file_key, self.folder / "submission" / submission.file_name)

    def fetch_reference(self, setup: Setup, folder: str = "reference") -> Path:
        return self.fetch(setup.reference_key, self.folder / folder / setup.reference_name)

    def fetch_items(self, setup: Setup) -> Path | None:
        return fetch(setup.items_key, self.folder / "items") if setup.items_key else None

    def fetch_test_set(self, setup: Setup, folder: str = "test-set") -> Path:
        """Returns what the task reads. That is the reference itself, unless a program reads that."""
        if setup.test_set_key:
            return self.fetch(setup.test_set_key, self.folder / folder / "test-set.zip")
        return self.fetch_reference(setup, folder)


def require_release(setup: Setup) -> None:
    if setup.is_ahead:
        raise Outage(Message("This worker lacks the release of the task that the setup is for."), "")


def rules_of(setup: Setup, *, with_withdrawn: bool = True) -> Rules:
    task = setup.phase.task
    options = setup.parse_options()
    values = options.model_dump(mode="json", exclude_unset=True)
    keys = [description["key"] for description in setup.metric_descriptions]
    others = setup.siblings().exclude(reference_sha256=setup.reference_sha256)
    inputs_keys = dict(others.values_list("reference_sha256", "inputs_key")).values() if with_withdrawn else []
    return Rules(
        task.kind,
        values,
        task.stated_key or setup.scorer.ranking_metric_under(options),
        setup.private_groups,
        keys,
        setup.board_slices,
        list(map(read_bytes, inputs_keys)),
        setup.pins,
        setup.program,
    )


@contextmanager
def recording(fields: Mapping[str, Any]) -> Iterator[None]:
    """If the row was taken over or deleted meanwhile, the files that were stored for it go too."""
    try:
        yield
    except (Superseded, ObjectDoesNotExist):
        schedule_deletion(key for name, key in fields.items() if name.endswith("_key"))
        raise


def store_file(folder: str, path: Path | None) -> str:
    if path is None:
        return ""
    with path.open("rb") as file:
        return store(folder, File(file)).key
