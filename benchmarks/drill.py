"""Deadline night: a burst of uploads and readers, while a worker, a web process and Redis are killed.

Afterwards one team tries to hold every worker, a long speech submission and a short one share a model worker, and
PostgreSQL is restarted. Last, a crowd and three crawlers open the pages of a million trials at a deadline; `crowd` runs
that scene alone.

python -m benchmarks.drill sqlite|postgres [crowd]        (about seven minutes each; all traffic stays on loopback)
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx
import psutil
from django.db import connection

from benchmarks.crowd import crowd
from benchmarks.s2st_workers import noise_clips
from benchmarks.timing import verdict
from speechboard.cli.server.startup import start_django
from tests.live import parts
from tests.live.server import SPEECHBOARD, Server, environment, wait_for
from tests.scoring.fake_model_server import FakeServer, Reply

TEAMS, QUOTA, READERS, SECONDS, QUESTIONS = 100, 5, 20, 55, 200
LONG_CLIPS, CLIP_MODEL_SECONDS, PART_SECONDS = 200, 0.2, 60

# slu, but a file that answers Z kills the worker, and one that answers Y keeps it busy long enough to be killed.
# One that answers X keeps it for a minute.
TASK = """
import os, signal, time
from speechboard_scoring.tasks.slu import Slu

class Drill(Slu):
    name = "drill"

    def score(self, reference, answers, options, hooks):
        if answers.get("q0") == "Z":
            os.kill(os.getppid(), signal.SIGKILL)
        if answers.get("q0") in ("Y", "Z"):
            time.sleep(3)
        if answers.get("q0") == "X":
            time.sleep(60)
        return super().score(reference, answers, options, hooks)
"""


def install_task(folder: Path) -> None:
    (folder / "drill_task.py").write_text(TASK)
    (info := folder / "drill_task-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: drill-task\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[speechboard.tasks]\ndrill = drill_task:Drill\n")
    sys.path.append(str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(folder)]))


def answers(right: int, first: str = "B") -> bytes:
    letters = [first, *"A" * right, *"B" * (QUESTIONS - 1 - right)]
    return ("id,answer\n" + "".join(f"q{number},{letter}\n" for number, letter in enumerate(letters))).encode()


def populate() -> tuple[int, list[str]]:
    """A token for each team, and two more for the slow file and the deadly one."""
    from django.core.files.base import ContentFile

    from speechboard.accounts.models import User
    from speechboard.accounts.tokens import create_token
    from speechboard.challenges.models import Challenge
    from speechboard.challenges.setups import add_setup
    from speechboard.teams.registration import create_team

    challenge = Challenge.objects.create(slug="drill", title="Drill (synthetic)", is_draft=False)
    task = challenge.tracks.create(slug="a", title="A").tasks.create(slug="a", title="A", kind="drill")
    phase = task.phases.create(slug="a", title="A", total_quota=QUOTA, feedback="full")
    add_setup(phase, ContentFile(answers(QUESTIONS - 1, "A"), "reference.csv"), {})
    users = [User.objects.create_user(f"team{number}@example.org") for number in range(TEAMS + 2)]
    for user in users:
        create_team(user, challenge, user.email)
    return phase.pk, [create_token(user, "drill") for user in users]


class Night:
    def __init__(self, server: Server, phase: int) -> None:
        self.server, self.phase, self.over = server, phase, threading.Event()
        self.http = httpx.Client(
            base_url=server.url, timeout=60, trust_env=False, limits=httpx.Limits(max_connections=200)
        )
        self.statuses: list[int] = []
        self.times: dict[str, list[float]] = {"POST": [], "GET": []}
        self.acknowledged: dict[int, float] = {}
        self.broken: list[str] = []

    def request(self, method: str, url: str, **details: object) -> httpx.Response:
        """As a client would, it tries again when its connection breaks."""
        for _ in range(20):
            try:
                response = self.http.request(method, url, **details)
            except httpx.TransportError:
                self.broken.append(method)
                time.sleep(0.5)
                continue
            self.statuses.append(response.status_code)
            self.times[method].append(response.elapsed.total_seconds())
            return response
        raise SystemExit("The site did not come back.")

    def upload(self, token: str, right: int, first: str = "B") -> int | None:
        url, headers = f"/api/v1/phases/{self.phase}/submissions", {"Authorization": f"Bearer {token}"}
        response = self.request("POST", url, headers=headers, files={"file": ("answers.csv", answers(right, first))})
        if response.status_code != 202:
            return None
        self.acknowledged[response.json()["id"]] = right / QUESTIONS
        return response.json()["id"]

    def team(self, token: str, seed: int, start: float) -> None:
        """One upload more than its quota."""
        rng = random.Random(seed)
        moments = sorted(rng.uniform(0, SECONDS) for _ in range(QUOTA + 1))
        for moment, right in zip(moments, rng.sample(range(QUESTIONS), QUOTA + 1), strict=True):
            time.sleep(max(0, start + moment - time.monotonic()))
            self.upload(token, right)

    def reader(self, number: int) -> None:
        while not self.over.wait(1):
            self.request("GET", f"/phases/{self.phase}/" if number % 2 else f"/api/v1/phases/{self.phase}/leaderboard")

    def processes(self, word: str) -> list[psutil.Process]:
        supervised = psutil.Process(self.server.process.pid).children()
        return [
            each for each in supervised if each.status() != psutil.STATUS_ZOMBIE and word in " ".join(each.cmdline())
        ]

    def break_things(self, slow_token: str, deadly_token: str) -> tuple[int | None, float]:
        """Gives the deadly submission, and how long the killed worker's job lay orphaned."""
        from speechboard.submissions.models import Evaluation

        deadly = self.upload(deadly_token, 1, "Z")
        time.sleep(8)
        slow = Evaluation.objects.filter(submission=self.upload(slow_token, 1, "Y"))
        wait_for(slow.filter(status="scoring").exists)
        for worker in self.processes("worker score") + self.processes("worker --quick"):
            worker.kill()
        killed_at = time.monotonic()
        time.sleep(5)
        self.processes("gunicorn")[0].children()[0].kill()
        time.sleep(5)
        self.processes("redis-server")[0].kill()
        wait_for(slow.filter(attempts__gt=1).exists, 180)
        return deadly, time.monotonic() - killed_at


def drill(server: Server, phase: int, tokens: list[str]) -> bool:
    from speechboard.challenges.models import Phase
    from speechboard.submissions.models import Evaluation

    wait_for(Phase.objects.exclude(active_setup=None).exists)
    night, start = Night(server, phase), time.monotonic()
    with ThreadPoolExecutor(TEAMS + READERS + 1) as pool:
        readers = [pool.submit(night.reader, number) for number in range(READERS)]
        faults = pool.submit(night.break_things, *tokens[TEAMS:])
        try:
            list(pool.map(night.team, tokens[:TEAMS], range(TEAMS), [start] * TEAMS))
            sent_in = time.monotonic() - start
            deadly, orphaned = faults.result()
        finally:
            night.over.set()
        for reader in readers:
            reader.result()
    wait_for(lambda: not Evaluation.objects.exclude(due_at=None).exists(), 600)

    evaluations = {each.submission_id: each for each in Evaluation.objects.select_related("submission")}
    failed = evaluations.pop(deadly)
    del night.acknowledged[deadly]
    scored_lines = Counter(map(int, re.findall(r"Submission (\d+) \(evaluation \d+\): scored", server.log)))
    waits = sorted((each.finished_at - each.submission.received_at).total_seconds() for each in evaluations.values())
    answered = dict(Counter(night.statuses))
    checks = {
        f"all {len(night.acknowledged)} acknowledged have the right score": len(evaluations) == TEAMS * QUOTA + 1
        and night.acknowledged == {pk: each.metrics.get("all", {}).get("accuracy") for pk, each in evaluations.items()},
        "none was scored twice": set(scored_lines.values()) == {1},
        "no team passed its quota": max(Counter(each.submission.team_id for each in evaluations.values()).values())
        <= QUOTA,
        f"no 5xx: {answered}, {len(night.broken)} broken connections": max(night.statuses) < 500,
        f"the orphaned job ran again after {orphaned:.0f} s": orphaned < 90,
        "the file that kills its worker failed": failed.status == "failed",
    }
    print(
        f"sent in {sent_in:.0f} s; upload to score: median {statistics.median(waits):.0f} s, longest {waits[-1]:.0f} s"
    )
    for method, times in night.times.items():
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"{method}: median {statistics.median(times):.2f} s, 95% under {slow:.2f} s")
    return verdict(checks)


def hogging(night: Night, hog: str, other: str) -> bool:
    from speechboard.submissions.models import Evaluation

    held = Evaluation.objects.filter(submission__in=[night.upload(hog, right, "X") for right in range(3)])
    wait_for(held.filter(status="scoring").exists)
    time.sleep(2)  # for a second worker to take its next file, if it may
    began = time.monotonic()
    wait_for(Evaluation.objects.filter(submission=night.upload(other, 2), status="scored").exists, 240)
    waited = time.monotonic() - began
    return verdict({f"beside one team's three slow files, another's was scored in {waited:.1f} s": waited < 30})


def sharing_a_model_worker(server: Server, scratch: Path, tokens: list[str]) -> bool:
    """The recognizer is a fake that takes a fixed time for each clip, and tells the two teams' clips by their size."""
    from django.core.files.base import ContentFile

    from speechboard.challenges.models import Challenge
    from speechboard.challenges.setups import add_setup
    from speechboard.submissions.models import Evaluation, PartJob

    task = Challenge.objects.get(slug="drill").tracks.get().tasks.create(slug="b", title="B", kind="s2st")
    phase = task.phases.create(slug="b", title="B", feedback="full")
    rows = [json.dumps({"id": f"u{number}", "translation": {"en": "hello"}}) for number in range(LONG_CLIPS)]
    add_setup(phase, ContentFile("\n".join(rows).encode(), "rows.jsonl"), {"asr": "fake", "asr_backend": "server"})

    def send(token: str, count: int, seconds: int) -> Any:
        url, headers = f"{server.url}/api/v1/phases/{phase.pk}/submissions", {"Authorization": f"Bearer {token}"}
        files = {"file": ("clips.zip", noise_clips(count, seconds))}
        return Evaluation.objects.filter(
            submission=httpx.post(url, headers=headers, files=files, trust_env=False).json()["id"]
        )

    with FakeServer(Reply({"text": "hello"}, delay=CLIP_MODEL_SECONDS)) as model:
        variables = environment(SPEECHBOARD_ASR_URLS=model.url, SPEECHBOARD_ASR_CONCURRENCY="1")
        with subprocess.Popen([*SPEECHBOARD, "worker", "gpu", "--data-dir", scratch / "data"], env=variables) as worker:
            try:
                wait_for(phase.setups.filter(status="checked").exists)
                long = send(tokens[0], LONG_CLIPS, 3)
                wait_for(long.filter(stage_done__gt=0).exists)
                short = send(tokens[1], 1, 4)
                wait_for(lambda: PartJob.objects.filter(evaluation__in=short).exists() or short.filter(status="scored"))
                queued_at = len(model.requests)
                wait_for(short.filter(status="scored").exists)
                left = long.get().stage_total - long.get().stage_done
                before = next(
                    n for n, each in enumerate(model.requests) if len(each.content) in range(128_000, 130_000)
                )
                wait_for(long.filter(status="scored").exists)
            finally:
                worker.terminate()
    waited, part = max(0, before - queued_at), PART_SECONDS // 3
    words = (
        f"a short speech submission waited for {waited} clips of a long one, whose parts have {part}; {left} were left"
    )
    return verdict({words: waited <= part < left})


def restarting(night: Night, database: SimpleNamespace) -> bool:
    def statuses() -> set[int]:
        with ThreadPoolExecutor(40) as pool:
            return set(pool.map(lambda _: night.http.get("/healthz").status_code, range(40)))

    statuses()  # which fills the pools
    with database.stopped():
        began = time.monotonic()
        meanwhile, refused_in = statuses(), time.monotonic() - began
        time.sleep(10)
    began = time.monotonic()
    wait_for(lambda: statuses() == {200})
    back_in = time.monotonic() - began
    return verdict(
        {
            f"without PostgreSQL, 40 requests got {meanwhile} in {refused_in:.1f} s": meanwhile == {503},
            f"{back_in:.1f} s after it was back, 40 requests had got 200": back_in < 5,
        }
    )


def main() -> None:
    if sys.argv[1:2] not in (["sqlite"], ["postgres"]) or sys.argv[2:] not in ([], ["crowd"]):
        sys.exit(__doc__)
    for name in ("DATABASE_URL", "REDIS_URL", "S3_URL", "EMAIL_URL"):
        os.environ.pop(name, None)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(parts.postgres_server()) if sys.argv[1] == "postgres" else None
        if database:
            os.environ["DATABASE_URL"] = database.url
        install_task(scratch)
        start_django(scratch / "data", migrate=True)
        phase, tokens = populate()
        flags = "--workers=2", "--model-workers=0"
        server = stack.enter_context(Server("serve", scratch, *flags, SPEECHBOARD_PART_SECONDS=str(PART_SECONDS)))
        held = []
        if not sys.argv[2:]:
            held += [drill(server, phase, tokens), hogging(Night(server, phase), *tokens[TEAMS:])]
            held.append(sharing_a_model_worker(server, scratch, tokens))
            held += [restarting(Night(server, phase), database)] if database else []
        connection.close()  # the restart has broken it
        held.append(verdict(crowd(server, scratch / "crowd")))
        if not all(held):
            sys.exit(1)


if __name__ == "__main__":
    main()
