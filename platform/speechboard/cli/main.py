"""The `speechboard` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from speechboard.cli.os_errors import os_failure
from speechboard_scoring.messages import Message, localized, translated

# Each command has its module under `speechboard.cli`, and its line of help.
COMMANDS = {
    "demo": ("server.demo", Message("Run the site with the example challenges loaded.")),
    "serve": ("server.serve", Message("Run the site with its workers.")),
    "score": ("score.command", Message("Check and score a submission on this machine.")),
    "compare": ("score.compare", Message("Rank several systems on this machine, with intervals, tests and a report.")),
    "s2st": ("score.s2st", Message("Make a reference for speech translation, or read STEB's prompts.")),
    "stance": ("score.stance", Message("Cut clips, run a judge, make a blind test set, or analyze runs.")),
    "verification": ("score.verification", Message("Give a key of trials opaque ids, for a hidden test set.")),
    "login": ("participant.login", Message("Keep a token for a site.")),
    "check": ("participant.check", Message("Have the site check a file, without using quota.")),
    "submit": ("participant.submit", Message("Send a file or a folder to a phase.")),
    "status": ("participant.status", Message("Show a submission, or the phases with the quota left.")),
    "submissions": ("participant.submissions", Message("List your team's submissions, and which of them count.")),
    "choose": ("participant.choose", Message("Make a submission your team's primary one.")),
    "download": ("participant.download", Message("Fetch a challenge's data, resuming and verifying it.")),
    "leaderboard": ("participant.leaderboard", Message("Show a phase's leaderboard.")),
    "teams": ("participant.teams", Message("For organizers: list a challenge's teams.")),
    "scores": ("participant.scores", Message("For organizers: list all scores of a challenge, hidden ones too.")),
    "upload": ("participant.upload", Message("For organizers: send a data file for teams to download.")),
    "init": ("server.init", Message("Write a challenge bundle to start from.")),
    "import": ("server.import_bundle", Message("Create or update a challenge from a bundle.")),
    "export": ("server.export", Message("Write a challenge as a bundle.")),
    "archive": ("server.archive", Message("Write a challenge's public pages as a static site.")),
    "worker": ("server.worker", Message("Run one worker, on this machine or another.")),
    "backup": ("server.backup", Message("Write the database and all files to a zip, while the site runs.")),
    "restore": ("server.restore", Message("Fill an empty site from a backup.")),
    "doctor": ("server.doctor", Message("Check the database, Redis, storage, mail, workers and model servers.")),
    "manage": ("server.manage", Message("Run one of Django's commands, such as createsuperuser.")),
}
NEEDS_THE_SITE = Message(
    "This command is not in the light client, so install the whole site with `pip install .` in a clone of "
    "Speechboard's repository."
)


class _StoreOnce(argparse.Action):
    """argparse would silently keep the last of two values."""

    is_given = False

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: object, flag: str | None = None
    ) -> None:
        if self.is_given:
            raise argparse.ArgumentError(self, localized("it is given twice, and takes one value"))
        self.is_given = True
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    """The parsers of subcommands are of this class too."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _StoreOnce)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Imports and parsing make many objects and no cycles. Looking for cycles this seldom saves a tenth of a run.
    gc.set_threshold(200_000)
    # The site's commands keep argparse's rule, by which a service's last flag overrides an earlier one.
    is_servers = bool(argv) and COMMANDS.get(argv[0], ("",))[0].startswith("server.")
    parser = (argparse.ArgumentParser if is_servers else _Parser)(
        prog="speechboard", description=localized("A challenge platform for speech benchmarks.")
    )
    parser.add_argument("--version", action="version", version=f"speechboard {version('speechboard')}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=translated(summary), description=translated(summary))
        # Only the chosen command is imported, so that `score` does not wait for Django.
        if argv and argv[0] == name:
            if is_servers and not find_spec("speechboard.settings"):
                print(f"speechboard {name}: {translated(NEEDS_THE_SITE)}", file=sys.stderr)
                return 2
            command = import_module(f"speechboard.cli.{module}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    try:
        if argv and argv[0] == "compare":  # Its systems may stand between its flags.
            given = argparse.Namespace(command="compare")
            arguments = subparsers.choices["compare"].parse_intermixed_args(argv[1:], given)
        else:
            arguments = parser.parse_args(argv)
    except OSError as error:  # Even the look at a path can fail, as in someone else's folder.
        subparsers.choices[argv[0]].error(translated(os_failure(error)))
    try:
        return arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
