import argparse
import sys
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, lacks_site, start_django
from speechboard.core.errors import Refused
from speechboard_scoring.messages import listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, help="a folder or zip with a challenge.yaml, or a Codabench bundle")
    parser.add_argument("--yes", action="store_true", help="also if that shows more, or moves final results")
    parser.add_argument("--approve-programs", action="store_true", help="let the challenge's scoring programs run")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    if lacks_site(arguments.data_dir):
        print(f"Making a new site in {arguments.data_dir.resolve()}. For another, give --data-dir.", file=sys.stderr)
    start_django(arguments.data_dir, migrate=True)
    from speechboard.challenges.approvals import approve, unapproved
    from speechboard.challenges.bundles.importing import NOT_CARRIED_OVER, import_bundle
    from speechboard.challenges.changes import Change, LeftOut, NeedsConsent
    from speechboard.challenges.models import Phase

    changes: list[Change] = []
    try:
        try:
            challenge = import_bundle(arguments.bundle, tell=changes.extend)
        except NeedsConsent as question:
            if not arguments.yes:
                raise Refused(f"{question}\nTo import it all the same, add --yes.") from None
            challenge = import_bundle(arguments.bundle, consent=question.consent, tell=changes.extend)
    except Refused as refusal:
        print(refusal, file=sys.stderr)
        return 1
    print(f"Imported {challenge}: {challenge.get_absolute_url()}")
    left_out = [change for change in changes if isinstance(change, LeftOut)]
    print("\n".join(f"  {change}" for change in changes if change not in left_out) or "  Nothing has changed.")
    if left_out:
        print(listed(NOT_CARRIED_OVER, left_out))
    for setup in unapproved(challenge):
        if arguments.approve_programs:
            approve(None, setup)
        else:
            print(f"The program of {setup.phase.path} runs once an administrator approves it on the phase's page.")
    if challenge.is_draft:
        print(
            "It is a draft, which only its organizers see. Publish it in the admin, or with `draft: false` and --yes."
        )
    for phase in Phase.objects.of([challenge]):
        if phase.warning:
            print(f"Warning, {phase.path}: {phase.warning}", file=sys.stderr)
    return 0
