import argparse
import sys
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, start_django
from speechboard.core.errors import Refused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, help="a folder or zip with a challenge.yaml")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    start_django(arguments.data_dir, migrate=True)
    from speechboard.challenges.bundles.importing import import_bundle

    try:
        challenge = import_bundle(arguments.bundle)
    except Refused as refusal:
        print(refusal, file=sys.stderr)
        return 1
    print(f"Imported {challenge}: {challenge.get_absolute_url()}")
    return 0
