import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, require_site, start_django
from speechboard.core.errors import Refused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", type=Path, metavar="FILE", help="the zip to write; it must not exist")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    target = arguments.target
    if os.path.lexists(target):
        raise SystemExit(f"{target} exists. Choose another name: a backup never replaces a file.")
    if not os.access(target.parent, os.W_OK):
        raise SystemExit(f"Cannot write to the folder {target.parent.resolve()}. Make it, or choose another.")
    require_site(arguments.data_dir)
    start_django(arguments.data_dir, writes=False)  # It does not migrate, so a backup can precede an upgrade.
    from speechboard.operations.backup import back_up
    from speechboard.operations.faults import refusing_on_faults

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The draft is then removed on the way out.
    try:
        # The file gets its name only when it is whole, and only its owner can read it.
        with (
            refusing_on_faults("backup", target.parent),
            tempfile.TemporaryDirectory(".part", target.name, target.parent) as folder,
        ):
            draft = Path(folder) / "backup"
            draft.touch(0o600)
            with draft.open("wb") as file:
                manifest = back_up(file, Path(folder))
                file.flush()
                os.fsync(file.fileno())
            draft.rename(target)
    except Refused as refusal:
        raise SystemExit(str(refusal)) from None
    print(f"Wrote {target}, with {len(manifest.files)} files. It holds references and accounts, so keep it private.")
    for key in manifest.missing_files:
        print(f"The storage has lost {key}, so the backup lacks it. Check S3_URL and --data-dir.", file=sys.stderr)
    return 1 if manifest.missing_files else 0
