import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

from speechboard.cli.server.startup import add_data_dir, find_challenge, require_site, start_django
from speechboard.core.errors import Refused
from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.messages import ENGLISH, languages

PROGRESS_SECONDS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", help="the challenge")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty one")
    parser.add_argument("--language", choices=languages(), default=ENGLISH, help="of its pages (default: en)")
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    require_site(arguments.data_dir)
    start_django(arguments.data_dir, migrate=True)
    from speechboard.web.archive import FRONT_PAGE, archive_files

    folder, count = arguments.folder, 0
    try:
        files = archive_files(find_challenge(arguments.slug), arguments.language, _progress_lines())
        if is_in_use(folder):
            raise SystemExit(f"{folder} is not empty. Name a new or empty folder.")
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            count += 1
    except Refused as refusal:
        raise SystemExit(str(refusal)) from None
    except OSError as error:
        raise SystemExit(f"Cannot write {folder}: {error.strerror}.") from None
    print(f"Wrote {count} files. Open {folder / FRONT_PAGE}, or copy the folder to any web server.")
    return 0


def _progress_lines() -> Callable[[int, int], None]:
    """Plain lines serve a log as well as a terminal."""
    due = 0.0

    def tell(done: int, found: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            print(f"Pages archived, with their tables and charts: {done} of {found} found so far.", file=sys.stderr)
            due = time.monotonic() + PROGRESS_SECONDS

    return tell
