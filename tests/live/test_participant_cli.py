"""The participants' commands against a real demo site."""

import hashlib
import io
import itertools
import json
import os
import pty
import re
import shutil
import ssl
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from playwright.sync_api import expect

from speechboard.cli.main import main
from speechboard.cli.participant import client as client
from tests.live.proxy import Proxy
from tests.live.server import SPEECHBOARD, Server, environment, open_phase, outcome, wait_for
from tests.terminal import read_screen

DEMO = Path(__file__).parents[2] / "fixtures/smartglasses"
GOOD = DEMO / "submissions/kestrel/dialogues.stm"
DEV = "smartglasses/dialogues/transcription/dev"
MIB = 1 << 20


@pytest.fixture(scope="module")
def server(new_site):
    with Server("demo", new_site(), "--model-workers", "0", examples=["smartglasses"]) as running:
        yield running


@pytest.fixture
def cli(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("SPEECHBOARD_SITE", server.url)
    monkeypatch.setenv("SPEECHBOARD_TOKEN", server.accounts["participant"]["token"])

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json="--json" in arguments and json.loads(out))

    return run


@pytest.fixture
def proxy(server, cli, monkeypatch):
    with Proxy(server.url) as running:
        monkeypatch.setenv("SPEECHBOARD_SITE", running.url)
        yield running


@pytest.fixture
def large(tmp_path):
    """A valid submission of more than one piece."""
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.write(GOOD, "hyp.stm")
        archive.writestr(".padding", os.urandom(40 * MIB))
    return tmp_path / "large.zip"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def left(cli):
    return next(p["remaining"] for p in cli("status", "--json").json["items"] if client.phase_path(p) == DEV)


def break_off(cli, proxy, monkeypatch, *command):
    """Runs a command until the network fails for good, after 20 MiB."""
    with monkeypatch.context() as patch:
        patch.setattr(client, "time", SimpleNamespace(sleep=lambda seconds: None))
        patch.setattr(proxy, "on_request", lambda chunk: chunk if proxy.sent < 20 * MIB else None)
        return cli(*command)


def test_login_keeps_only_a_valid_token_privately_and_for_its_own_site(cli, server, proxy, tmp_path, monkeypatch):
    token = os.environ["SPEECHBOARD_TOKEN"]
    monkeypatch.delenv("SPEECHBOARD_TOKEN")
    monkeypatch.delenv("SPEECHBOARD_SITE")
    assert [cli("login", server.url, stdin=text).status for text in ("sb_wrong\n", "", "雨")] == [2, 2, 2]
    assert "No site is known" in cli("status").err

    done = cli("login", f"{server.url}/", "--json", stdin=f"{token}\r\n")

    assert (done.status, Path(done.json["credentials"]).stat().st_mode & 0o777) == (0, 0o600)
    assert token not in done.out + done.err
    assert left(cli) > 0
    monkeypatch.setenv("SPEECHBOARD_SITE", proxy.url)
    assert left(cli) is None
    assert "There is no token" in cli("check", DEV, GOOD).err


def test_site_with_a_private_certificate_is_trusted_only_once_that_is_named(cli, proxy, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    proxy.tls = context
    monkeypatch.setenv("SPEECHBOARD_SITE", proxy.url.replace("http:", "https:"))
    assert "its certificate is not trusted" in cli("status").err

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    missing = cli("status")
    assert (missing.status, "Check SSL_CERT_FILE" in missing.err) == (2, True)

    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    assert left(cli) > 0


def test_submission_gives_a_receipt_a_score_and_a_row_whose_text_stays_text(cli):
    before = left(cli)

    done = cli("submit", DEV, GOOD, "--system", "[red]x[/b]\x1b[2J雨", "--notes", "a, b", "--wait")

    assert (done.status, left(cli)) == (0, before - 1)
    assert sha256(GOOD) in done.out
    shown = cli("status", re.search(r"Submission (\d+)", done.out)[1], "--json")
    assert shown.json["metrics"]["tcpwer"] == pytest.approx(0.1188, abs=1e-4)
    for text in (done.out, cli("leaderboard", DEV).out):
        assert "[red]x[/b]\\x1b[2J雨" in text
        assert "0.1188" in text


def test_check_is_free_and_exits_with_1_for_a_bad_file(cli, tmp_path):
    before = left(cli)
    (tmp_path / "bad.stm").write_text("a 1 A soon 2 word\n")

    good, bad = cli("check", DEV, GOOD, "--json"), cli("check", DEV, tmp_path / "bad.stm")

    assert (good.status, good.json["status"], bad.status, left(cli)) == (0, "checked", 1, before)
    assert "error: bad.stm:1: " in bad.out


def test_equal_folders_have_equal_hashes(cli, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        shutil.copy(GOOD, tmp_path / name)
    os.utime(tmp_path / "two" / GOOD.name, (1e9, 1e9))
    (tmp_path / "two/.env").write_text("private")

    one, two = (cli("check", DEV, tmp_path / name, "--json").json for name in ("one", "two"))

    assert (one["status"], one["sha256"]) == ("checked", two["sha256"])


def test_phase_is_named_by_id_or_by_a_path_that_fits_one(cli):
    number = re.search(rf"(\d+)\s+│ {DEV}", cli("status").out)[1]

    assert cli("leaderboard", number).out == cli("leaderboard", "dialogues/transcription/dev").out != ""
    assert DEV in cli("leaderboard", "dev").err
    assert cli("leaderboard", "nothing", "--json").json["exit_status"] == 2
    assert "hides its scores" in cli("leaderboard", "meetings/transcription/test").out
    assert cli("status", 999_999).status == 2


def test_spent_quota_exits_with_3(cli, tmp_path):
    source = DEMO / "references/dialogues-test.stm"
    statuses = []
    for number in range(6):
        (tmp_path / "hyp.stm").write_bytes(source.read_bytes() + b"\n" * number)
        statuses.append(cli("submit", "dialogues/transcription/test", tmp_path / "hyp.stm").status)

    assert statuses == [0, 0, 0, 0, 0, 3]


def test_upload_survives_a_dropped_piece_and_a_lost_receipt(cli, proxy, large):
    before, drops = left(cli), []

    def drop_once(name, condition):
        return lambda chunk: drops.append(name) if name not in drops and condition(chunk) else chunk

    proxy.on_request = drop_once("piece", lambda _: proxy.sent > 20 * MIB)
    proxy.on_answer = drop_once("receipt", lambda chunk: b"Speechboard-Submission" in chunk)

    done = cli("submit", DEV, large, "--json")

    assert (done.status, done.json["sha256"], drops) == (0, sha256(large), ["piece", "receipt"])
    assert proxy.sent < 50 * MIB
    assert left(cli) == before - 1


def test_restarted_command_sends_only_the_rest(cli, server, proxy, large, monkeypatch):
    assert break_off(cli, proxy, monkeypatch, "submit", DEV, large).status == 5

    done = cli("submit", DEV, large, "--json")

    assert (done.status, done.json["sha256"]) == (0, sha256(large))
    assert proxy.sent < 50 * MIB
    assert outcome(server.api(), done.json["id"])["status"] == "scored"


def test_changed_file_starts_afresh_and_frees_the_old_part(cli, server, proxy, large, monkeypatch):
    assert break_off(cli, proxy, monkeypatch, "check", DEV, large).status == 5
    shutil.copy(GOOD, large)

    assert cli("check", DEV, large, "--json").json["sha256"] == sha256(GOOD)
    assert list((server.folder / "parts").iterdir()) == []


def test_token_does_not_follow_a_location_to_another_site(cli, server, proxy):
    with Proxy(server.url) as other:
        moved = f"Location: {other.url}".encode()
        proxy.on_answer = lambda chunk: re.sub(rb"Location: http://[^/]+", moved, chunk)
        assert cli("check", DEV, GOOD).status == 0

        proxy.on_answer = lambda chunk: chunk.replace(b"200 OK", b"307 Moved\r\n" + moved)
        assert f"redirects to {other.url}" in cli("status").err
        assert other.sent == 0


def test_first_piece_goes_along_if_the_file_is_small_or_the_upload_could_not_begin(cli, proxy, large):
    requests = []

    def cut_second_creation(chunk):
        requests.extend(re.findall(rb"^(POST|PATCH) /api/v1/uploads", chunk))
        return None if chunk.startswith(b"POST /api") and len(requests) == 2 else chunk

    proxy.on_request = cut_second_creation
    assert (cli("check", DEV, GOOD).status, requests) == (0, [b"POST"])
    assert (cli("check", DEV, large).status, requests[1:]) == (0, [b"POST", b"POST", b"PATCH"])


def test_file_damaged_on_its_way_exits_with_4(cli, proxy, tmp_path):
    (tmp_path / "hyp.stm").write_bytes(GOOD.read_bytes() + b";; intact\n")
    proxy.on_request = lambda chunk: chunk.replace(b"intact", b"broken")

    done = cli("check", DEV, tmp_path / "hyp.stm")

    assert done.status == 4
    assert sha256(tmp_path / "hyp.stm") in done.err


def test_only_an_organizer_sends_a_reference(cli, server, tmp_path, monkeypatch):
    phase, reference = "meetings/transcription/dev", tmp_path / "reference.stm"
    reference.write_bytes((DEMO / "references/meetings.stm").read_bytes() + b";; corrected\n")
    assert cli("submit", phase, reference, "--reference").status == 3
    monkeypatch.setenv("SPEECHBOARD_TOKEN", server.accounts["organizer"]["token"])

    assert cli("submit", phase, reference, "--reference", "--json").json["sha256"] == sha256(reference)
    stored = [sha256(path) for path in server.folder.rglob("references/**/*") if path.is_file()]
    assert sha256(reference) in stored


def test_plain_http_is_warned_of_except_on_loopback(capsys):
    for address in ("http://localhost:8000", "http://[::1]", "https://site.example", "http://site.example"):
        client.Client(address, "token")  # sends nothing

    assert re.findall(r"Warning: (\S+)", capsys.readouterr().err) == ["http://site.example"]


def test_terminal_gets_a_progress_bar_and_django_is_not_imported(cli):
    script = "import sys; from speechboard.cli.main import main; sys.exit(main() or 9 * ('django' in sys.modules))"
    variables = {key: os.environ[key] for key in ("SPEECHBOARD_SITE", "SPEECHBOARD_TOKEN")}
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", script, "check", DEV, GOOD, "--json"]
    with subprocess.Popen(
        command, env=environment(TERM="xterm", **variables), stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = read_screen(screen)
        assert json.load(process.stdout)["status"] == "checked"

    assert process.returncode == 0
    assert "Uploading" in shown


def test_team_declares_lists_and_chooses_and_an_organizer_sees_it_all(server, cli, monkeypatch):
    phase, path = "smartglasses/meetings/transcription/dev", DEMO / "submissions/wren/meetings.stm"
    assert "constrained, open" in cli("submit", phase, path, "--declare", "condition=free").err
    sent = cli("submit", phase, path, "--declare", "condition=open", "--wait", "--json").json
    assert "It counts." in cli("choose", sent["id"]).out
    listed = cli("submissions", phase, "--json").json["items"][0]
    assert (listed["id"], listed["role"], listed["declarations"]) == (sent["id"], "primary", {"condition": "open"})
    assert "counts, primary" in cli("submissions").out
    assert cli("scores", "smartglasses").status == 2
    monkeypatch.setenv("SPEECHBOARD_TOKEN", server.accounts["organizer"]["token"])
    assert "participant@example.org" in cli("teams", "smartglasses").out
    assert "Demo team" in cli("scores", "smartglasses").out


@pytest.fixture
def corpus(server, cli, tmp_path, monkeypatch):
    """A data file that only the organizer, whose token the commands now have, can fetch."""
    monkeypatch.setenv("SPEECHBOARD_TOKEN", server.accounts["organizer"]["token"])
    path = tmp_path / "corpus 一.wav"
    path.write_bytes(os.urandom(40 * MIB))
    assert cli("upload", "smartglasses", path).status == 0
    wait_for(lambda: sha256(path) in server.api("organizer").get("/challenges/smartglasses/files").text)
    return path


def test_download_resumes_verifies_and_overwrites_nothing(cli, corpus, proxy, tmp_path):
    chunks = itertools.count()
    proxy.on_answer = lambda chunk: None if next(chunks) == 300 else chunk
    command, copy = (
        ("download", "smartglasses", corpus.name, "--to", tmp_path / "data"),
        tmp_path / "data" / corpus.name,
    )
    asked = []
    proxy.on_request = lambda chunk: asked.extend(re.findall(rb"Range: bytes=(\d+)-", chunk)) or chunk
    assert (cli(*command).status, sha256(copy)) == (0, sha256(corpus))
    assert [int(start) > 0 for start in asked] == [False, True]
    assert "already here" in cli(*command).out
    copy.write_text("mine")
    assert (cli(*command).status, copy.read_text()) == (2, "mine")
    copy.unlink()
    copy.with_name(f"{copy.name}.{sha256(corpus)[:12]}.part").write_text("damaged")
    assert (cli(*command).status, list(copy.parent.iterdir())) == (4, [])


def test_pages_are_served_while_many_downloads_stall(server, corpus):
    api = server.api("organizer")
    with ExitStack() as stack:
        url = f"/challenges/smartglasses/files/{corpus.name}"
        assert {stack.enter_context(api.stream("GET", url)).status_code for _ in range(60)} == {200}
        assert api.get("/phases").status_code == 200
        assert api.get(url, headers={"Range": "bytes=1000-1009"}).content == corpus.read_bytes()[1000:1010]


def test_headings_names_and_the_sorted_column_stay_in_view_on_a_phone(server, new_page):
    page = new_page(server, viewport={"width": 360, "height": 420})
    page.goto(f"/phases/{open_phase(server.api(), 'tsa-asr')}/")
    page.get_by_title("Sort by DER").click()
    expect(page.locator("th[aria-sort]")).to_contain_text("DER")
    expect(page.locator("th[aria-sort]")).to_be_in_viewport(ratio=0.9)
    page.locator(".board").first.evaluate("board => board.scrollTo(9999, 9999)")
    expect(page.locator(".board thead .name")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".board tbody .name").last).to_be_in_viewport(ratio=0.9)


def test_commands_follow_the_locale(server, tmp_path):
    login = {"SPEECHBOARD_SITE": server.url, "SPEECHBOARD_TOKEN": server.accounts["participant"]["token"]}
    variables = environment(LANGUAGE="", LC_ALL="zh_CN.UTF-8", PYTHONUTF8="1", XDG_STATE_HOME=str(tmp_path), **login)

    def run(*arguments):
        return subprocess.run([*SPEECHBOARD, *arguments], env=variables, capture_output=True, encoding="utf-8")

    (faulty := tmp_path / "hyp.stm").write_text("nowhere 1 A 0.0 1.0 你好\n")
    score = ["score", "tsa-asr", "--reference", DEMO / "references/dialogues.stm", "--submission"]
    for result in (run("check", DEV, faulty), run(*score, faulty)):
        assert result.returncode == 1
        assert "错误" in result.stdout and "“nowhere”" in result.stdout
        assert not re.search(r"[a-z]+ [a-z]+ [a-z]+", result.stdout)
    assert "会话" in run(*score, GOOD).stdout
    assert "没有名为“none”的阶段" in run("check", "none", faulty).stderr
