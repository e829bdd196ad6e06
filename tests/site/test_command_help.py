"""Every command can say how it is used."""

import argparse

import pytest

from speechboard.cli.main import COMMANDS, main
from speechboard_scoring import task_names


@pytest.fixture(autouse=True)
def strict_argparse(monkeypatch):
    """From Python 3.14 on, a text of help must be complete when its argument is added, or the command cannot start."""
    add_argument = argparse.ArgumentParser.add_argument

    def add_and_check(parser, *flags, **settings):
        action = add_argument(parser, *flags, **settings)
        parser.format_help()
        return action

    monkeypatch.setattr(argparse.ArgumentParser, "add_argument", add_and_check)


def help_of(command, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main([command, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("command", COMMANDS)
def test_command_prints_its_help(command, capsys):
    assert help_of(command, capsys).startswith(f"usage: speechboard {command} ")


def test_help_of_score_lists_the_tasks(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    assert f"one of: {', '.join(task_names())}" in help_of("score", capsys)
