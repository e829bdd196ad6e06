import argparse
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, find_challenge, require_site, start_django
from speechboard_scoring.messages import Message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", help="the challenge")
    parser.add_argument("target", type=Path, metavar="FILE.zip")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    require_site(arguments.data_dir)
    start_django(arguments.data_dir, migrate=True)
    from speechboard.challenges.audit import audit
    from speechboard.challenges.bundles.exporting import export_bundle

    challenge = find_challenge(arguments.slug)
    try:
        with arguments.target.open("xb") as target:
            export_bundle(challenge, target)
    except OSError as error:
        raise SystemExit(f"Cannot write {arguments.target}: {error.strerror}.") from None
    audit(None, challenge, Message("Exported the bundle."))
    print(f"Wrote {arguments.target}. It holds the references, so keep it from the teams.")
    return 0
