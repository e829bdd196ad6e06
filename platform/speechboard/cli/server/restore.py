import argparse
import sys
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, start_django
from speechboard.core.errors import Refused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="FILE", help="what `speechboard backup` wrote")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    start_django(arguments.data_dir)
    from speechboard.operations.faults import refusing_on_faults
    from speechboard.operations.restore import restore

    try:
        with refusing_on_faults("restore", arguments.data_dir), arguments.source.open("rb") as source:
            manifest = restore(source)
    except Refused as refusal:
        raise SystemExit(str(refusal)) from None
    print(f"Restored the site as of {manifest.taken_at:%Y-%m-%d %H:%M:%S} UTC, with {len(manifest.files)} files.")
    if manifest.missing_files:
        print(f"Files that were lost before the backup: {', '.join(manifest.missing_files)}.", file=sys.stderr)
    return 0
