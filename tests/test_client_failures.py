"""What the client says when a path, an option or the server is wrong."""

import socket
from pathlib import Path

import httpx
import pytest

from speechboard.cli.main import main
from speechboard.cli.participant import client

FIXTURES = Path(__file__).parents[1] / "fixtures/fourtasks"
SCORE = [
    "score",
    "diarization",
    *(f"--{side}={FIXTURES}/references/diarization.rttm" for side in ("reference", "submission")),
]
FILE = {"name": "a", "available": True, "size": 1280, "sha256": "0" * 64}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPEECHBOARD_SITE", "http://127.0.0.1")
    monkeypatch.setenv("SPEECHBOARD_TOKEN", "token")
    monkeypatch.setattr(client, "PAUSES_AT_FIRST", ())

    def run(*arguments, answer=None):
        if answer:
            monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: answer)
        try:
            status = main(arguments)
        except SystemExit as ending:
            status = ending.code
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "1", "x" * 300], "the name is too long."),
        (["download", "cup", "--to", "taken/data"], '"taken/data" cannot be used: a file stands where a folder'),
        ([*SCORE, "--options", "lost.yaml"], '"lost.yaml" cannot be read: there is no such file or folder'),
        ([*SCORE, "--option", "collar=wide"], "Option collar: this should be a number."),
        ([*SCORE, "--option", "collar=-1"], "Option collar: this should be 0 or more."),
    ],
)
def test_wrong_path_or_option_is_named_in_plain_words(cli, arguments, words):
    Path("taken").touch()
    status, said = cli(*arguments, answer=httpx.Response(200, json={"items": [FILE], "time_zone": "UTC"}))
    assert (status, words in said) == (2, True), said


@pytest.mark.parametrize("command", [["status"], ["choose", "1"]])
@pytest.mark.parametrize("body", ["<html>", '{"items": 3}', '{"items": [1]}'])
def test_answer_of_another_kind_of_server_exits_with_5(cli, command, body):
    status, said = cli(*command, answer=httpx.Response(200, text=body))
    assert (status, "does not answer as a Speechboard site" in said) == (5, True)


def test_faults_that_are_listed_for_programs_are_not_printed(cli):
    said = cli("choose", "1", answer=httpx.Response(422, json={"detail": [{"loc": ["role"]}]}))[1]
    assert said.endswith("answered 422 Unprocessable Entity.\n")


def test_port_without_a_server_is_no_error_number(cli, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SPEECHBOARD_SITE", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert cli("status")[1].endswith("cannot be reached: nothing answers at that address.\n")


def test_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("all_proxy", "socks4://127.0.0.1")
    with pytest.raises(client.Failure, match="ALL_PROXY cannot be used"):
        client.Client("https://example.org", None)  # This opens no connection.


def test_sizes_are_written_as_on_the_site(cli):
    listing = httpx.Response(200, json={"items": [FILE], "time_zone": "UTC"})
    assert "1.3 KiB" in cli("download", "cup", "--list", answer=listing)[1]
