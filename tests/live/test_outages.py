"""A site as the deployment page has it: on PostgreSQL, behind nginx with that page's configuration."""

import base64
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import trustme

from tests.live import parts
from tests.live.server import Server, outcome, wait_for
from tests.live.unserved import ROOT, UnservedSite
from tests.parts import require

TUS = {"Tus-Resumable": "1.0.0"}
SEED = """
import json
from speechboard.accounts.tokens import create_token
challenge = make_challenge("cup", person("olga"))
phases = [make_phase(challenge, slug=slug, feedback="none").pk for slug in ("open", "closing", "failover")]
print(json.dumps([phases, [create_token(member(name, challenge), "test") for name in ("ann", "bob", "cy")]]))
"""


def answers(letters):
    return ("id,answer\n" + "".join(f"q{number},{letter}\n" for number, letter in enumerate(letters, 1))).encode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, port, site_port):
    """Gives what a client needs to trust it."""
    program = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "needs nginx")
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    authority.configure_trust(trust)
    documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operators.md").read_text(), re.DOTALL)[1]
    server = re.sub(r"/etc/ssl/challenge\.\w+", str(folder / "site.pem"), documented)
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{site_port}")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {paths} {server} }}")
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: listens(port), 20)
            yield trust
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port, site_port = tmp_path_factory.mktemp("site"), free_port(), free_port()
    with parts.postgres_server() as database, nginx(folder, port, site_port) as trust:
        variables = {"DATABASE_URL": database.url, "SPEECHBOARD_URL": f"https://127.0.0.1:{port}"}
        phases, tokens = json.loads(UnservedSite(folder / "data", **variables).script(SEED, migrate=True))
        with Server("serve", folder, f"--port={site_port}", "--model-workers=0", **variables) as server:
            usual = {"base_url": f"{server.url}/api/v1", "verify": trust, "trust_env": False, "timeout": 60}
            teams = [httpx.Client(headers={"Authorization": f"Bearer {token}"}, **usual) for token in tokens]
            yield SimpleNamespace(url=server.url, database=database, phases=phases, teams=teams, folder=server.folder)


def begin(api, phase, content, **metadata):
    fields = {"phase": str(phase), "filename": "answers.csv"} | metadata
    pairs = ",".join(f"{key} {base64.b64encode(text.encode()).decode()}" for key, text in fields.items())
    answer = api.post("/uploads", headers=TUS | {"Upload-Length": str(len(content)), "Upload-Metadata": pairs})
    assert answer.status_code == 201, answer.text
    return answer.headers["Location"]


def send(api, url, content, offset=0, length=None):
    stated = {"Upload-Offset": str(offset), "Content-Length": str(length or len(content))}
    return api.patch(url, content=content, headers=TUS | stated | {"Content-Type": "application/offset+octet-stream"})


def test_upload_with_the_longest_chinese_notes_resumes_behind_the_proxy(site):
    api, content = site.teams[0], answers("ABCD")
    url = begin(api, site.phases[0], content, description="语" * 2000, system_name="音" * 80)
    assert send(api, url, content[:9]).status_code == 204
    asked = api.head(url, headers=TUS)
    assert (asked.status_code, asked.headers["Upload-Offset"]) == (200, "9")
    assert "filename " in asked.headers["Upload-Metadata"]
    submission = send(api, url, content[9:], 9).headers["Speechboard-Submission"]
    assert outcome(api, submission)["system_name"] == "音" * 80


def test_body_of_unstated_length_is_told_so_and_an_empty_one_is_no_fault(site):
    def slowly(*pieces):
        for piece in pieces:
            time.sleep(0.2)  # or nginx has the whole body before it calls the site, and states the length itself
            yield piece

    api, kind = site.teams[0], {"Content-Type": "multipart/form-data; boundary=x"}
    answer = api.post(f"/phases/{site.phases[0]}/submissions", content=slowly(b"--x\r\n"), headers=kind)
    assert (answer.status_code, "Content-Length" in answer.json()["detail"]) == (411, True)
    assert api.request("GET", "/phases", content=slowly(b"")).status_code == 200


def test_site_answers_503_while_the_database_is_away_and_works_as_soon_as_it_is_back(site):
    api = site.teams[0]

    def statuses():
        with ThreadPoolExecutor(40) as pool:
            return set(pool.map(lambda _: api.get("/phases").status_code, range(40)))

    assert statuses() == {200}
    with site.database.stopped():
        assert statuses() == {503}
        page = api.get(
            site.url, headers={"Accept": "text/html", "Accept-Language": "zh", "Cookie": "sessionid=12345678"}
        )
        assert (page.status_code, page.headers["Retry-After"], "数据库" in page.text) == (503, "5", True)
        assert api.get(f"{site.url}/healthz").status_code == 503
    time.sleep(0.5)
    assert statuses() == {200}
    with site.database.stopped():
        pass  # every connection that the site keeps is now dead, and no request has seen it
    assert statuses() == {200}


def test_uploads_that_end_during_an_outage_before_the_deadline_are_in_the_results(site):
    phase, (ann, bob, cy) = site.phases[1], site.teams
    bobs, cys = begin(bob, phase, answers("ABCA")), begin(cy, phase, answers("ABAA"))
    database = psycopg.connect(host=site.database.socket_folder, user="postgres", autocommit=True)
    with ThreadPoolExecutor(3) as pool, database:
        is_out = []

        def cut_by_the_outage():
            yield answers("ABAA")[:9]
            wait_for(lambda: is_out)
            yield answers("ABAA")[9:]

        last_piece = pool.submit(send, cy, cys, cut_by_the_outage(), length=len(answers("ABAA")))
        time.sleep(1)
        closing = "UPDATE challenges_phase SET (closes_at, reveal_at) = (now() + '5s', now() + '5s') WHERE id = %s"
        (deadline,) = database.execute(f"{closing} RETURNING closes_at", [phase]).fetchone()
        with site.database.stopped():
            is_out.append(True)
            whole = pool.submit(ann.post, f"/phases/{phase}/submissions", files={"file": answers("ABCD")})
            piece = pool.submit(send, bob, bobs, answers("ABCA"))
            assert last_piece.result().status_code == 503  # and its sender never asks again
            wait_for(lambda: (datetime.now(UTC) - deadline).total_seconds() > 1)
    assert (whole.result().status_code, piece.result().status_code) == (202, 204)
    assert datetime.fromisoformat(whole.result().json()["received_at"]) < deadline
    board = wait_for(lambda: (board := ann.get(f"/phases/{phase}/leaderboard").json())["final"] and board)
    assert [row["metrics"]["accuracy"] for row in board["items"]] == [1, 0.75, 0.5]


def test_uploads_that_meet_a_read_only_database_before_the_deadline_are_in_the_results(site):
    phase, (ann, bob, cy) = site.phases[2], site.teams
    bobs = begin(bob, phase, answers("ABCA"))
    named = f"phase {base64.b64encode(str(phase).encode()).decode()},filename YS5jc3Y="
    creation = TUS | {"Upload-Length": str(len(answers("ABAA"))), "Upload-Metadata": named}
    site.database.execute(
        "UPDATE accounts_apitoken SET last_used_at = NULL",
        f"UPDATE challenges_phase SET (closes_at, reveal_at) = (now() + '4s', now() + '4s') WHERE id = {phase}",
    )
    closed_by = time.monotonic() + 4
    with ThreadPoolExecutor(2) as pool, site.database.setting("default_transaction_read_only", "on"):
        whole = pool.submit(ann.post, f"/phases/{phase}/submissions", files={"file": answers("ABCD")})
        with_piece = creation | {"Content-Type": "application/offset+octet-stream"}
        created = pool.submit(cy.post, "/uploads", headers=with_piece, content=answers("ABAA"))
        assert send(bob, bobs, answers("ABCA")).status_code == 503  # and its sender never asks again
        health = ann.get(f"{site.url}/healthz")
        assert (health.status_code, health.json()) == (503, {"status": "the database takes no writes"})
        assert (cy.post("/uploads", headers=creation).status_code, ann.get("/phases").status_code) == (503, 200)
        time.sleep(max(0, closed_by - time.monotonic()))
    assert (whole.result().status_code, created.result().status_code) == (202, 201)
    assert ann.get(f"{site.url}/healthz").status_code == 200
    board = wait_for(lambda: (board := ann.get(f"/phases/{phase}/leaderboard").json())["final"] and board)
    assert [row["metrics"]["accuracy"] for row in board["items"]] == [1, 0.75, 0.5]


def test_upload_outlasts_a_standby_and_doctor_names_it(site):
    api, operator = site.teams[1], UnservedSite(site.folder, DATABASE_URL=site.database.url)
    with ThreadPoolExecutor(1) as pool, site.database.standby():
        sent = pool.submit(api.post, f"/phases/{site.phases[0]}/submissions", files={"file": answers("ABCA")})
        assert api.get(f"{site.url}/healthz").status_code == 503
        assert "takes no writes, so uploads wait: writing is not allowed" in operator.run("doctor").stdout
        promoted_at = datetime.now(UTC)
    assert datetime.fromisoformat(sent.result().json()["received_at"]) < promoted_at
    assert outcome(api, sent.result().json()["id"])["status"] == "scored"
    assert api.get(f"{site.url}/healthz").status_code == 200


def test_commits_that_wait_for_a_missing_standby_are_an_outage(site):
    api = site.teams[0]
    with site.database.setting("synchronous_standby_names", "absent"):
        assert api.get(f"{site.url}/healthz").json() == {"status": "the database takes no writes"}
    assert api.get(f"{site.url}/healthz").status_code == 200
