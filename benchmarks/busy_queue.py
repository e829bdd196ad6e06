"""How long small jobs wait while a site is busy with large ones.

python -m benchmarks.busy_queue        (about six minutes; all traffic stays on loopback)
"""

import gzip
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings

from benchmarks.drill import QUESTIONS, Night, answers, install_task, populate
from benchmarks.more_tasks import files
from benchmarks.timing import verdict
from speechboard.cli.server.startup import start_django
from tests.live.server import Server, wait_for

LARGE_FILES, TRIALS, MAX_SECONDS = 29, 1_000_000, 30


def add_phase(kind: str, reference: bytes, name: str) -> int:
    from django.core.files.base import ContentFile

    from speechboard.challenges.models import Track
    from speechboard.challenges.setups import add_setup

    task = Track.objects.get().tasks.create(slug=kind, title=kind, kind=kind)
    phase = task.phases.create(slug="a", title="A", feedback="full")
    add_setup(phase, ContentFile(reference, name), {})
    wait_for(phase.setups.filter(status="checked").exists)
    return phase.pk


def seconds_until(condition: Callable[[], Any]) -> float:
    began = time.monotonic()
    wait_for(condition, 1800)
    return time.monotonic() - began


def small_waits(small: Night, tokens: list[str], backlog: Any, count: int) -> list[float]:
    """Sends small files one after the other, for as long as the backlog lasts."""
    from speechboard.submissions.models import Evaluation

    waits = []
    for token in tokens[:count]:
        if backlog.exists():
            scored = Evaluation.objects.filter(submission=small.upload(token, len(waits) + 1), status="scored")
            waits.append(seconds_until(scored.exists))
            time.sleep(3)
    return waits


def behind_large_files(small: Night, tokens: list[str], folder: Path) -> dict[str, bool]:
    from speechboard.submissions.models import Evaluation

    reference, scores = files("verification", folder, TRIALS)
    phase, content = add_phase("verification", reference.read_bytes(), reference.name), scores.read_bytes()

    def send(token: str) -> None:
        url, headers = f"/api/v1/phases/{phase}/submissions", {"Authorization": f"Bearer {token}"}
        small.request("POST", url, headers=headers, files={"file": (scores.name, content)}).raise_for_status()

    began = time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, tokens[:LARGE_FILES]))
    backlog = Evaluation.objects.filter(submission__phase=phase).exclude(due_at=None)
    waits = small_waits(small, tokens, backlog, 20)  # These come from the same teams.
    seconds_until(lambda: not backlog.exists())
    whole = time.monotonic() - began
    scored = Evaluation.objects.filter(submission__phase=phase, status="scored").count()
    words = f"{scored} large files took {whole:.0f} s, and {len(waits)} small ones meanwhile at most {max(waits):.1f} s"
    return {f"{words}: {max(waits) / whole:.3f} of that": max(waits) < MAX_SECONDS and scored == LARGE_FILES}


def behind_slow_files(small: Night, slow: Night, tokens: list[str]) -> dict[str, bool]:
    """These files are small too, so only trying them shows that each takes a minute."""
    from speechboard.submissions.models import Evaluation

    sent = Evaluation.objects.filter(submission__in=[slow.upload(token, 1, "X") for token in tokens[:LARGE_FILES]])
    wait_for(lambda: sent.filter(status="scoring").count() > 2)
    waits = small_waits(small, tokens[LARGE_FILES:], sent.exclude(due_at=None), 5)
    words = f"with both workers in jobs of a minute, {len(waits)} small files took at most {max(waits):.1f} s"
    return {words: max(waits) < MAX_SECONDS}


def behind_a_large_data_file(folder: Path) -> dict[str, bool]:
    from speechboard.accounts.models import User
    from speechboard.challenges.data_files import receive
    from speechboard.challenges.models import Challenge

    def upload(name: str, content: bytes) -> Any:
        (folder / name).write_bytes(content)
        receive(User.objects.earliest("pk"), challenge, name, folder / name)
        return challenge.data_files.filter(name=name)

    challenge = Challenge.objects.get()
    settings.PARTS_DIR.mkdir(exist_ok=True)
    lines = "".join(f"u{number} some words of a training transcript\n" for number in range(10 * TRIALS))
    large = upload("training.txt.gz", gzip.compress(lines.encode(), 1))
    wait_for(large.exclude(file_key="").exists)
    small_seconds = seconds_until(upload("notes.txt", b"seventeen bytes.\n").exclude(coverage=None).exists)
    large_seconds = small_seconds + seconds_until(large.exclude(coverage=None).exists)
    words = f"a data file of 17 bytes was ready in {small_seconds:.1f} s, beside one that took {large_seconds:.0f} s"
    return {words: small_seconds < large_seconds / 2}


def main() -> bool:
    for name in ("DATABASE_URL", "REDIS_URL", "S3_URL", "EMAIL_URL"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        install_task(folder)
        start_django(folder / "data", migrate=True)
        slow_phase, tokens = populate()
        with Server("serve", folder, "--workers=2", "--model-workers=0") as server:
            small = Night(server, add_phase("slu", answers(QUESTIONS - 1, "A"), "reference.csv"))
            checks = behind_a_large_data_file(folder) | behind_large_files(small, tokens, folder)
            return verdict(checks | behind_slow_files(small, Night(server, slow_phase), tokens))


if __name__ == "__main__":
    sys.exit(not main())
