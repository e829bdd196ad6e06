"""A board of 500 teams and 20,000 submissions: its queries, its rebuild, and its request rate under gunicorn.

python -m benchmarks.boards        (about two minutes; needs wrk)
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from speechboard.cli.server.startup import start_django
from tests.live.server import Server

TEAMS, EACH, SESSIONS = 500, 40, 200


def populate() -> int:
    """Each team's best submission is drawn and resampled for real; its others only need a worse score."""
    from django.utils import timezone

    from speechboard.challenges.models import Challenge
    from speechboard.core.storage import store_bytes
    from speechboard.submissions import draws
    from speechboard.submissions.models import Evaluation, Submission
    from speechboard_scoring.resampling import interval, resample

    challenge = Challenge.objects.create(slug="large", title="Large (synthetic)")
    task = challenge.tracks.create(slug="a", title="A").tasks.create(slug="a", title="A", kind="tsa-asr")
    phase = task.phases.create(slug="a", title="A")
    metrics = task.metrics()
    described = [metric.describe() for metric in metrics]
    phase.active_setup = phase.setups.create(version=1, status="checked", due_at=None, metric_descriptions=described)
    phase.save()
    rng, now = np.random.default_rng(1), timezone.now()
    words = rng.integers(500, 2000, SESSIONS)
    for number in range(TEAMS):
        team = challenge.teams.create(name=f"Synthetic team {number}", affiliation="A synthetic lab")
        errors = rng.binomial(words, rng.beta(8, 8 / rng.uniform(0.15, 0.5), SESSIONS))
        table = pd.DataFrame({"group": range(SESSIONS), "words": words, "tcpwer_errors": errors})
        drawn = resample(metrics[:1], table)
        stored = {
            "draws_key": store_bytes("draws", draws.encode({"all": drawn})),
            "intervals": {"all": {"tcpwer": interval(drawn["tcpwer"])}},
        }
        submissions = Submission.objects.bulk_create(
            Submission(team=team, phase=phase, received_at=now, size=1, system_name=f"System {n}") for n in range(EACH)
        )
        scores = drawn["tcpwer"].value + np.arange(EACH)[::-1] / 200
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
    return phase.pk


def rebuild(phase_id: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from speechboard.challenges.invalidation import invalidate_boards
    from speechboard.challenges.models import Phase

    for name, url in (("page", f"/phases/{phase_id}/"), ("API", f"/api/v1/phases/{phase_id}/leaderboard")):
        times = []
        for _ in range(6):
            invalidate_boards(Phase(pk=phase_id))
            with CaptureQueriesContext(connection) as queries:
                started = time.perf_counter()
                assert Client(SERVER_NAME="localhost").get(url).status_code == 200
                times.append(time.perf_counter() - started)
        print(f"rebuilt {name}: {statistics.median(times[1:]):.2f} s, first {times[0]:.2f} s, {len(queries)} queries")


def rate(url: str) -> float:
    command = ["wrk", "--threads=1", "--connections=8", "--duration=3s", "--header=Accept-Encoding: gzip", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        sys.exit(report)
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("DATABASE_URL", None)
        start_django(Path(scratch) / "data", migrate=True)
        phase_id = populate()
        rebuild(phase_id)
        with Server("serve", Path(scratch), "--workers=0", "--model-workers=0") as server:
            paths = {
                "empty view": "/livez",
                "page": f"/phases/{phase_id}/",
                "API": f"/api/v1/phases/{phase_id}/leaderboard",
            }
            rounds = [{name: rate(server.url + path) for name, path in paths.items()} for _ in range(4)][1:]
    rates = {name: statistics.median(each[name] for each in rounds) for name in paths}
    for name, value in rates.items():
        print(f"{name}: {value:.0f} requests a second, {value / rates['empty view']:.2f} of the empty view")


if __name__ == "__main__":
    main()
