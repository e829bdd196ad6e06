"""Boards of 500 and of 5,000 teams, each with 20,000 submissions: the page after a new score, and request rates.

python -m benchmarks.boards        (about four minutes; needs wrk)
"""

import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from speechboard.cli.server.startup import start_django
from tests.live.server import Server

SUBMISSIONS, SESSIONS = 20_000, 200
PAGE, API = "/phases/1/", "/api/v1/phases/1/leaderboard"

# Each request is another team's.
IN_TURN = """
local sessions, turn = {%s}, 0
function request()
  turn = turn %% #sessions + 1
  wrk.headers.Cookie = "csrftoken=" .. string.rep("a", 32) .. "; sessionid=" .. sessions[turn]
  return wrk.format()
end
"""


def populate(teams: int) -> None:
    """Each team's best submission is drawn and resampled for real; its others only need a worse score."""
    from django.utils import timezone

    from speechboard.challenges.models import Challenge
    from speechboard.core.storage import store_bytes
    from speechboard.submissions.evaluations import draws
    from speechboard.submissions.models import Evaluation, Submission
    from speechboard_scoring.statistics.resampling import interval, resample

    challenge = Challenge.objects.create(slug="large", title="Large (synthetic)", is_draft=False)
    task = challenge.tracks.create(slug="a", title="A").tasks.create(slug="a", title="A", kind="tsa-asr")
    phase = task.phases.create(slug="a", title="A", feedback="full")
    metrics = task.metrics()
    described = [metric.describe() for metric in metrics]
    phase.active_setup = phase.setups.create(version=1, status="checked", due_at=None, metric_descriptions=described)
    phase.save()
    rng, now, each = np.random.default_rng(1), timezone.now(), SUBMISSIONS // teams
    words = rng.integers(500, 2000, SESSIONS)
    for number in range(teams):
        team = challenge.teams.create(name=f"Synthetic team {number}", affiliation="A synthetic lab")
        errors = rng.binomial(words, rng.beta(8, 8 / rng.uniform(0.15, 0.5), SESSIONS))
        table = pd.DataFrame({"group": range(SESSIONS), "words": words, "tcpwer_errors": errors})
        drawn = resample(metrics[:1], table)
        stored = {
            "draws_key": store_bytes("draws", draws.encode({"all": drawn})),
            "intervals": {"all": {"tcpwer": interval(drawn["tcpwer"])}},
        }
        submissions = Submission.objects.bulk_create(
            Submission(team=team, phase=phase, received_at=now, size=1, system_name=f"System {n}") for n in range(each)
        )
        scores = drawn["tcpwer"].value + np.arange(each)[::-1] / 200
        Evaluation.objects.bulk_create(
            Evaluation(
                submission=submission,
                setup=phase.active_setup,
                status="scored",
                due_at=None,
                metrics={"all": {"tcpwer": score, "cpwer": score * 0.9, "der": score / 2}},
                **stored,
            )
            for submission, score in zip(submissions, scores, strict=True)
        )


def sign_in_every_team() -> list[str]:
    from django.test import Client

    from speechboard.accounts.models import User
    from speechboard.teams.models import Team

    sessions = []
    for team in Team.objects.all():
        user = User.objects.create_user(f"team{team.pk}@example.org")
        team.memberships.create(user=user, challenge_id=team.challenge_id, is_captain=True)
        (client := Client()).force_login(user)
        sessions.append(client.session.session_key)
    return sessions


def add_score() -> None:
    """A team's new best, as a worker records it."""
    from django.utils import timezone

    from speechboard.challenges.invalidation import invalidate_boards
    from speechboard.submissions.models import Evaluation

    evaluation = Evaluation.objects.latest("pk")
    submission = evaluation.submission
    submission.pk, submission.received_at = None, timezone.now()
    submission.save()
    evaluation.pk, evaluation.submission = None, submission
    evaluation.metrics["all"]["tcpwer"] -= 1e-6
    evaluation.save()
    invalidate_boards(submission.phase)


def rebuild(folder: Path) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    start_django(folder)
    import_module("speechboard.wsgi")  # as a web process starts
    client = Client(SERVER_NAME="localhost")
    client.get("/livez")
    for name, url in (("page", PAGE), ("API", API)):
        times = []
        for _ in range(8):
            add_score()
            with CaptureQueriesContext(connection) as queries:
                started = time.perf_counter()
                assert client.get(url).status_code == 200
                times.append(time.perf_counter() - started)
        print(f"  rebuilt {name}: {statistics.median(times[1:]):.2f} s, first {times[0]:.2f} s, {len(queries)} queries")
    print(f"  the process had {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB at most")


def rate(url: str, *flags: str) -> float:
    command = ["wrk", "--threads=1", "--connections=16", "--duration=2s", "--header=Accept-Encoding: gzip", *flags, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        sys.exit(report)
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])


def request_rates(folder: Path) -> None:
    start_django(folder)
    sessions, script = sign_in_every_team(), folder.parent / "in_turn.lua"
    script.write_text(IN_TURN % ", ".join(f'"{session}"' for session in sessions))
    with Server("serve", folder.parent, "--workers=0", "--model-workers=0") as server:
        page = httpx.get(server.url + PAGE, cookies={"sessionid": sessions[0]}, trust_env=False)
        assert ">You</a>" in page.text
        asked = {
            "empty view": ["/livez"],
            "page": [PAGE],
            "page in Chinese": [PAGE, "--header=Accept-Language: zh-CN,zh;q=0.9"],
            "API": [API],
            "signed-in page": [PAGE, f"--script={script}"],
        }
        rounds = [{name: rate(server.url + path, *flags) for name, (path, *flags) in asked.items()} for _ in range(10)]
    # On a shared machine, a slow round says more about its neighbours than about the site.
    rates = {name: max(each[name] for each in rounds) for name in asked}
    for name, value in rates.items():
        print(f"  {name}: {value:.0f} requests a second, {value / rates['empty view']:.2f} of the empty view")


def prepare(folder: Path, teams: int) -> None:
    start_django(folder, migrate=True)
    populate(teams)


def apart(step: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, so that its caches are cold and its memory is its own."""
    process = multiprocessing.get_context("spawn").Process(target=step, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(1)


def main() -> None:
    os.environ.pop("DATABASE_URL", None)
    for teams, steps in ((500, [rebuild, request_rates]), (5000, [rebuild])):
        print(f"{teams:,} teams", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            apart(prepare, Path(scratch) / "data", teams)
            for step in steps:
                apart(step, Path(scratch) / "data")


if __name__ == "__main__":
    main()
