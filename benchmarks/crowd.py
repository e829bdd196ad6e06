"""The drill's last scene: uploads just before a deadline, while readers open the pages of a very large test set."""

import base64
import multiprocessing
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

from benchmarks import make_files
from benchmarks.crawler import Crawl, fetch, follow_links
from tests.live.server import Server, wait_for

TRIALS, ROOMS, CLICKS, VISITORS, UPLOADS, CRAWL_SECONDS = 1_000_000, 4, 30, 100, 8, 90
ANSWERS = b"id,answer\nq1,A\nq2,B\n"


class Sender:
    """A team's member, with a token and a browser."""

    def __init__(self, server: Server, user: object) -> None:
        from django.test import Client

        from speechboard.accounts.tokens import create_token

        (browser := Client()).force_login(user)
        self.user, self.cookies = user, {"sessionid": browser.cookies["sessionid"].value, "csrftoken": "x" * 32}
        self.token = {"Authorization": f"Bearer {create_token(user, 'drill')}"}
        self.http = httpx.Client(base_url=server.url, timeout=300, trust_env=False, cookies=self.cookies)

    def by_api(self, phase: int, content: bytes = ANSWERS, name: str = "answers.csv") -> None:
        self.http.post(f"/api/v1/phases/{phase}/submissions", headers=self.token, files={"file": (name, content)})

    def by_form(self, phase: int) -> None:
        fields = {"csrfmiddlewaretoken": self.cookies["csrftoken"]}
        self.http.post(f"/phases/{phase}/submit/", data=fields, files={"file": ("answers.csv", ANSWERS)})

    def by_tus(self, phase: int) -> None:
        """As the browser and the command line send a small file."""
        headers, metadata = self.token | {"Tus-Resumable": "1.0.0"}, {"phase": str(phase), "filename": "answers.csv"}
        pairs = ",".join(f"{key} {base64.b64encode(text.encode()).decode()}" for key, text in metadata.items())
        announced = {"Upload-Length": str(len(ANSWERS)), "Upload-Metadata": pairs}
        piece = {"Content-Type": "application/offset+octet-stream"}
        self.http.post("/api/v1/uploads", headers=headers | announced | piece, content=ANSWERS)


def populate(server: Server, folder: Path) -> tuple[int, int, list[Sender], bytes]:
    """The large phase with two scored systems, the phase that will close, the organizer and the teams, and a file."""
    from django.core.files.base import ContentFile

    from speechboard.accounts.models import User
    from speechboard.challenges.models import Challenge, Phase
    from speechboard.challenges.setups import add_setup
    from speechboard.submissions.models import Evaluation
    from speechboard.teams.registration import create_team

    (packed := folder / "packed").mkdir(parents=True)
    key, scores = make_files.verification(folder, TRIALS)
    trials = (line.partition(" ")[2] for line in key.read_text().splitlines())
    rooms = "".join(f"{trial},room{number % ROOMS}\n" for number, trial in enumerate(trials))
    (packed / "attributes.csv").write_text(f"id,room\n{rooms}")
    shutil.move(key, packed)
    references = {
        "verification": ContentFile(Path(shutil.make_archive(str(packed), "tar", packed)).read_bytes(), "key.tar"),
        "slu": ContentFile(ANSWERS, "reference.csv"),
    }
    challenge = Challenge.objects.create(slug="crowd", title="Crowd (synthetic)", is_draft=False)
    track, phases = challenge.tracks.create(slug="a", title="A"), []
    for kind, reference in references.items():
        task = track.tasks.create(slug=kind, title=kind, kind=kind)
        add_setup(phase := task.phases.create(slug="a", title="A", feedback="full"), reference, {})
        phases.append(phase.pk)
    users = [
        User.objects.create_user(f"crowd{number}@example.org", is_staff=not number) for number in range(UPLOADS + 1)
    ]
    challenge.organizers.add(users[0])
    for user in users[1:]:
        create_team(user, challenge, user.email)
    wait_for(lambda: not challenge.tracks.filter(tasks__phases__setups__due_at__isnull=False).exists(), 600)
    for phase in Phase.objects.filter(pk__in=phases, active_setup=None):
        raise SystemExit(f"The reference was refused: {phase.setups.get().findings}")
    senders, content = [Sender(server, user) for user in users], scores.read_bytes()
    senders[1].by_api(phases[0], content, "scores.txt")
    senders[2].by_api(phases[0], content.replace(b"0.5", b"0.4"), "scores.txt")
    wait_for(lambda: Evaluation.objects.filter(setup__phase=phases[0], status="scored").count() == 2, 600)
    return phases[0], phases[1], senders, content


def click(urls: list[str], at: float) -> Crawl:
    """All at once, at that time."""
    crawl = Crawl()
    with httpx.Client(timeout=300, trust_env=False, limits=httpx.Limits(max_connections=None)) as http:
        time.sleep(max(0, at - time.time()))
        with ThreadPoolExecutor(len(urls)) as pool:
            list(pool.map(lambda url: fetch(http, url, crawl), urls))
    return crawl


def crowd(server: Server, folder: Path) -> dict[str, bool]:
    from speechboard.challenges.models import Phase
    from speechboard.submissions.models import Submission

    large, closing, (organizer, *teams), scores = populate(server, folder)
    supervised = psutil.Process(server.process.pid).children()
    master = next(each for each in supervised if "gunicorn" in each.cmdline())
    web, over, peaks = master.children(), threading.Event(), [0]

    def watch_memory() -> None:
        while not over.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                peaks.extend(each.memory_info().rss for each in web)

    begin = time.time() + 6  # the readers' processes have started by then
    deadline = datetime.fromtimestamp(begin, UTC) + timedelta(seconds=8)
    Phase.objects.filter(pk__in=[large, closing]).update(closes_at=deadline)

    def send(sender: Sender, way: str, early: float) -> datetime:
        time.sleep(max(0, deadline.timestamp() - early - time.time()))
        sent_at = datetime.now(UTC)
        sender.by_api(large, scores, "scores.txt") if way == "large" else getattr(sender, way)(closing)
        return sent_at

    compared = f"{_comparison_url(teams[0], large)}&slice=room:+room"
    clicks = [f"{compared}{number % ROOMS}&click={number}" for number in range(CLICKS)]
    visits = [f"{server.url}/challenges/crowd/?visit={number}" for number in range(VISITORS)]
    ways = list(islice(cycle(["by_api", "by_form", "by_tus"]), UPLOADS))
    threading.Thread(target=watch_memory, daemon=True).start()
    # The readers have processes of their own, or their threads would hold up the senders'.
    with (
        ProcessPoolExecutor(5, multiprocessing.get_context("spawn")) as readers,
        ThreadPoolExecutor(UPLOADS + 1) as pool,
    ):
        crowds = [readers.submit(click, clicks, begin), readers.submit(click, visits, deadline.timestamp() - 4)]
        crawlers = [
            readers.submit(follow_links, server.url, "/challenges/crowd/", cookies, CRAWL_SECONDS)
            for cookies in ({}, teams[0].cookies, organizer.cookies)
        ]
        large_upload = pool.submit(send, teams[-1], "large", 6)
        sent = list(pool.map(send, teams, ways, [2] * UPLOADS))
        large_sent_at, crawls = large_upload.result(), [each.result() for each in crowds + crawlers]
    over.set()

    def lateness(phase: int, sender: Sender, sent_at: datetime) -> float:
        found = Submission.objects.filter(phase=phase, user=sender.user, received_at__lte=deadline).first()
        return (found.received_at - sent_at).total_seconds() if found else float("inf")

    late = dict.fromkeys(ways, 0.0)
    for way, sender, sent_at in zip(ways, teams, sent, strict=True):
        late[way] = max(late[way], lateness(closing, sender, sent_at))
    large_took = lateness(large, teams[-1], large_sent_at)
    answers = [(url, *answer) for crawl in crawls for url, answer in crawl.answers.items()]
    broken = sorted({(url, status) for url, status, _ in answers if status >= 500})
    print(f"{len(answers)} pages, {sum(each.waits for each in crawls)} times told to come back")
    for name, crawl in zip(("A visitor", "A team", "An organizer"), crawls[2:], strict=True):
        print(f"{name} followed {len(crawl.answers)} links, with {crawl.left} left")
    report = f"/submissions/{Submission.objects.get(phase=large, user=teams[0].user).pk}/report/"
    usual = _quickest(teams[0], _comparison_url(teams[0], closing))
    again = {url: _quickest(teams[0], url) / usual for url in (clicks[0], f"{report}?page=2", f"{report}0/")}
    stamps = ", ".join(f"{way} {seconds:.2f} s" for way, seconds in late.items())
    ratios = ", ".join(f"{ratio:.1f}" for ratio in again.values())
    return {
        f"{UPLOADS} uploads sent 2 s before the deadline were on time; stamped after: {stamps}": max(late.values()) < 2,
        f"one of {len(scores) >> 20} MB was on time, {large_took:.1f} s after it began": large_took < 6,
        f"every page was answered in the end {broken[:5]}": not broken,
        f"no web process was killed; the largest had {max(peaks) >> 20} MB": master.children() == web,
        f"against a small page, the comparison, the report and its 404 now take {ratios}": max(again.values()) < 10,
    }


def _comparison_url(reader: Sender, phase: int) -> str:
    """Returns the address that names the board's first two systems."""
    return str(reader.http.get(f"/phases/{phase}/compare/", follow_redirects=True).url)


def _quickest(reader: Sender, url: str) -> float:
    return min(reader.http.get(url).elapsed.total_seconds() for _ in range(5))
