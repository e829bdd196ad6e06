"""The `speechboard` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

# By name: the module under `speechboard.cli`, and the line of help.
COMMANDS = {
    "demo": ("server.demo", "Run the site with the example challenges loaded."),
    "serve": ("server.serve", "Run the site with its workers."),
    "score": ("score.command", "Check and score a submission on this machine."),
    "s2st": ("score.s2st", "Make a reference for speech translation, or read STEB's prompts."),
    "stance": ("score.stance", "Cut clips, run a judge, make a blind test set, or analyze runs."),
    "login": ("participant.login", "Keep a token for a site."),
    "check": ("participant.check", "Have the site check a file, without using quota."),
    "submit": ("participant.submit", "Send a file or a folder to a phase."),
    "status": ("participant.status", "Show a submission, or the phases with the quota left."),
    "leaderboard": ("participant.leaderboard", "Show a phase's leaderboard."),
    "init": ("server.init", "Write a challenge bundle to start from."),
    "import": ("server.import_bundle", "Create or update a challenge from a bundle."),
    "export": ("server.export", "Write a challenge as a bundle."),
    "archive": ("server.archive", "Write a challenge's public pages as a static site."),
    "worker": ("server.worker", "Run one worker, on this machine or another."),
    "backup": ("server.backup", "Write the database and all files to a zip, while the site runs."),
    "restore": ("server.restore", "Fill an empty site from a backup."),
    "doctor": ("server.doctor", "Check the database, Redis, storage, mail, workers and model servers."),
    "manage": ("server.manage", "Run one of Django's commands, such as createsuperuser."),
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Imports and parsing make many objects and no cycles. Looking for cycles this seldom saves a tenth of a run.
    gc.set_threshold(200_000)
    parser = argparse.ArgumentParser(prog="speechboard", description="A challenge platform for speech benchmarks.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that `score` does not wait for Django.
        if argv and argv[0] == name:
            command = import_module(f"speechboard.cli.{module}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
