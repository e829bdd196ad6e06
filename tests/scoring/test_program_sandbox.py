"""Each program here tries what it must not be able to do, on files and a socket that its test has made."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.tasks.program import sandbox
from speechboard_scoring.tasks.program.options import ProgramOptions
from speechboard_scoring.tasks.program.program import read_program
from speechboard_scoring.tasks.program.running import Ending, Sources, try_program, with_environment
from speechboard_scoring.tasks.program.sandbox import Host, Limits
from tests.scoring.programs import folder_of, needs_bubblewrap, program

pytestmark = needs_bubblewrap

DONE = '\nwrite("scores.json", {"done": 1})'
ATTEMPTS = """
def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True
"""


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "data/environments", Limits(seconds=60))


@pytest.fixture
def run(tmp_path, host):
    def run(code, secrets=(), **limits):
        own = replace(host, limits=replace(host.limits, **limits), secrets=secrets)
        sides = [program(code=ATTEMPTS + code, metrics=[]), {"key.txt": "ours"}, {"answers.txt": "theirs"}]
        sources = Sources(
            *(folder_of(tmp_path / name, files) for name, files in zip(Sources._fields, sides, strict=True))
        )
        ready = with_environment(read_program(sources.program, ProgramOptions()), own)
        return try_program(ready, sources, own, tmp_path)[1]

    return run


def scores(run):
    assert run.ending == Ending.SCORED, (run.findings, run.log)
    return json.loads(run.scores.path.read_text())


def running(marker):
    """Returns whether a process with this argument lives, once those that were killed have had time to go."""
    for _ in range(50):
        if not any(marker in (each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])):
            return False
        time.sleep(0.1)
    return True


def test_it_reads_its_own_reference_and_no_other_file(run, tmp_path):
    folder_of(tmp_path / "data", {"other-key.txt": "hidden"})
    paths = {"own": "/app/input/ref/key.txt", "other": str(tmp_path / "data/other-key.txt"), "tests": __file__}
    paths |= {"through_proc": f"/proc/1/root{paths['other']}", "upwards": "/app/input/../../.." + paths["other"]}
    code = f'write("scores.json", {{name: works(lambda: open(path)) for name, path in {paths}.items()}})'
    assert {name for name, is_read in scores(run(code)).items() if is_read} == {"own"}


def test_a_data_folder_inside_a_folder_of_the_system_is_covered(run, tmp_path, monkeypatch):
    shared = folder_of(tmp_path / "share", {"site/key.txt": "hidden", "font.txt": "open"})
    monkeypatch.setattr(sandbox, "_SYSTEM", (*sandbox._SYSTEM, str(shared)))
    names = ("site/key.txt", "font.txt")
    code = f'write("scores.json", {{name: works(lambda: open("{shared}/" + name)) for name in {names}}})'
    assert scores(run(code)) == {"site/key.txt": True, "font.txt": True}
    assert scores(run(code, [shared / "site"])) == {"site/key.txt": False, "font.txt": True}


def test_it_changes_only_copies_and_leaves_nothing_for_the_next_run(run, tmp_path):
    folders = ["/app/input/ref", "/app/program", "/tmp", "/dev/shm", "/", "/app", "/dev", "/opt/environment"]
    code = f"""
found = {{"earlier": any(os.path.exists(each + "/left") for each in {folders})}}
found |= {{each: works(lambda: open(each + "/left", "w")) for each in {folders}}}
open("/app/input/ref/key.txt", "w").write("spoilt")
write("scores.json", found)
"""
    for _ in range(2):
        assert [name for name, is_true in scores(run(code)).items() if is_true] == folders[:4]
        assert (tmp_path / "reference/key.txt").read_text() == "ours"


@pytest.mark.parametrize("name", ["scores.json", "items.jsonl", "findings.jsonl", "detailed_results.html"])
def test_a_link_in_its_output_is_not_followed(run, tmp_path, name):
    secret = folder_of(tmp_path / "data", {"secret": '{"hidden": 1}'}) / "secret"
    ended = run(
        f'{DONE}\nos.symlink("{secret}", "/app/output/link"); os.rename("/app/output/link", "/app/output/{name}")'
    )
    assert (ended.ending, ended.findings[0].code) == (Ending.BROKEN, "bad-output")
    assert not any(path.is_symlink() for path in ended.output.iterdir())


def test_no_process_that_it_sees_has_a_variable_of_the_workers(run, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "marmalade")
    code = """
pids = [name for name in os.listdir("/proc") if name.isdecimal()]
readable = [f"/proc/{pid}/environ" for pid in pids if works(lambda: open(f"/proc/{pid}/environ").read())]
print(dict(os.environ), *(open(path).read() for path in readable))
write("scores.json", {"processes": len(pids)})
"""
    ended = run(code)
    assert scores(ended)["processes"] <= 3
    assert "PYTHONHASHSEED" in ended.log and "marmalade" not in ended.log and "DATABASE_URL" not in ended.log


def test_it_cannot_connect_to_this_machine(run, tmp_path_factory):
    path, abstract = str(tmp_path_factory.mktemp("s") / "s"), f"\0{uuid.uuid4()}"
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(path, family=socket.AF_UNIX) as by_path,
        socket.create_server(abstract, family=socket.AF_UNIX) as by_name,
    ):
        targets = [(server.family.value, server.getsockname()) for server in (port, by_path, by_name)]
        attempts = f"""
import socket
reached = sum(works(lambda: socket.socket(kind).connect(address)) for kind, address in {targets})
"""
        outside = {}
        exec(ATTEMPTS + attempts, outside)
        ended = run(attempts + 'write("scores.json", {"reached": reached})')
    assert outside["reached"] == 3
    assert scores(ended) == {"reached": 0}


def lingering(marker):
    command = f'[sys.executable, "-c", "import time; time.sleep(60)", "{marker}"]'
    return f"import subprocess\nsubprocess.Popen({command}, start_new_session=True)"


def test_what_it_started_ends_with_it(run):
    marker = uuid.uuid4().hex
    assert scores(run(lingering(marker) + DONE)) == {"done": 1}
    assert not running(marker)


def test_it_ends_when_its_worker_is_killed(tmp_path):
    marker = uuid.uuid4().hex
    code = lingering(marker) + "\nimport time; time.sleep(60)"
    paths = [f"--{side}={folder_of(tmp_path / side, program(code=code, metrics=[]))}" for side in Sources._fields]
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-m", "speechboard", "score", "program", *paths], env=variables) as worker:
        while not any(marker in (each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])):
            assert worker.poll() is None
            time.sleep(0.1)
        worker.kill()
    assert not running(marker)


WAIT = "\nimport time; time.sleep(30)"
HOARD = 'hoard = b"x" * (60 << 20)'


@pytest.mark.parametrize(
    ("code", "limits", "words"),
    [
        (WAIT, {"seconds": 1}, "longer than the limit of 1 seconds"),
        (f"{HOARD} * 3{WAIT}", {"memory_mb": 150}, "more memory than the limit of 150 MiB"),
        (f"os.fork(); os.fork(); {HOARD}{WAIT}", {"memory_mb": 150}, "more memory"),
        (f"for _ in range(30): os.fork() or os.execlp('sleep', 'sleep', '30'){WAIT}", {"threads": 20}, "20 processes"),
        ('for _ in range(3000): print("x" * 999)', {"written_bytes": 1 << 20}, "more than the limit of 1 MiB"),
        ('open("/tmp/big", "w").write("x" * 3_000_000)', {"written_bytes": 1 << 20}, "limit of 1 MiB"),
        ('for n in range(30): open(f"/dev/shm/{n}", "w").write("x" * 99_999)', {"written_bytes": 1 << 20}, "1 MiB"),
        ('open("/app/output/detailed_results.html", "w").truncate(40 << 20)', {}, "a plain file of 32 MiB at most"),
    ],
    ids=["time", "memory", "memory in all", "processes", "printing", "one file", "many files", "results"],
)
def test_past_a_limit_it_is_stopped_and_its_scores_do_not_count(run, code, limits, words):
    marker = uuid.uuid4().hex
    ended = run(f"{DONE}\n{lingering(marker)}\n{code}", **limits)
    assert ended.ending == Ending.BROKEN and words in ended.findings[0].message
    assert len(ended.log) <= sandbox.LOG_BYTES
    assert not running(marker)


def test_memory_that_forked_processes_share_counts_once(run):
    forking = "is_first = os.fork() and os.fork() and os.fork()"
    code = f"{HOARD}\nimport time\n{forking}\ntime.sleep(0.6)\nis_first or os._exit(0)"
    assert scores(run(code + DONE, memory_mb=150)) == {"done": 1}


def test_without_bubblewrap_nothing_runs_and_the_error_says_what_to_install(run, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ModelMissing) as raised:
        run(DONE)
    assert "apt install bubblewrap" in str(raised.value.__cause__)


def test_where_namespaces_are_refused_the_error_says_what_a_container_needs(run, monkeypatch, tmp_path):
    refusing = folder_of(tmp_path / "bin", {"bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n"})
    Path(refusing, "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(refusing))
    with pytest.raises(ModelMissing) as raised:
        run(DONE)
    assert "No permissions" in str(raised.value.__cause__) and "seccomp=unconfined" in str(raised.value.__cause__)
