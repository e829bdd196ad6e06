"""What the commands that need the site have in common."""

import argparse
import os
import pwd
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError

from speechboard.config import data_folder

if TYPE_CHECKING:
    from speechboard.challenges.models import Challenge


def add_data_dir(parser: argparse.ArgumentParser, default: str = data_folder.DEFAULT) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        default=os.environ.get(data_folder.VARIABLE) or default,
        metavar="D",
        help="the folder of the database, files and secret key (default: %(default)s)",
    )


def lacks_site(data_dir: Path) -> bool:
    """Ask before Django starts, which would make a new data folder of a mistyped name."""
    with suppress(PermissionError):  # `start_django` reports it.
        return not os.environ.get("DATABASE_URL", "").strip() and not (data_dir / data_folder.DATABASE).exists()
    return False


def require_site(data_dir: Path) -> None:
    if lacks_site(data_dir):
        raise SystemExit(
            f"There is no site in {data_dir.resolve()}. "
            "Check --data-dir and DATABASE_URL, or start `speechboard serve` once."
        )


def start_django(data_dir: Path, *, migrate: bool = False, writes: bool = True) -> None:
    """Configures Django through the environment, so that child processes use the same settings."""
    if writes:
        _refuse_root_unless_owner(data_dir)
    os.environ[data_folder.VARIABLE] = str(data_dir.resolve())
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "speechboard.settings")
    try:
        django.setup()
        if migrate:
            call_command("migrate", verbosity=0)
            call_command("createcachetable", verbosity=0)
    except PermissionError as error:
        raise SystemExit(
            f"Speechboard cannot start: {error}. "
            f"Give this user the data folder {data_dir.resolve()}, or choose another with --data-dir."
        ) from None
    except (ImproperlyConfigured, DatabaseError, OSError) as error:
        raise SystemExit(f"Speechboard cannot start: {error}") from None


def _refuse_root_unless_owner(data_dir: Path) -> None:
    made_by_site = data_dir / "tmp"
    if os.geteuid() == 0 and made_by_site.exists() and (owner := made_by_site.stat().st_uid):
        user = f"'#{owner}'"
        with suppress(KeyError):
            user = pwd.getpwuid(owner).pw_name
        raise SystemExit(
            f"The site in {data_dir.resolve()} runs as another user, who could not write to what root makes there. "
            f"Run this with `sudo -u {user}`."
        )


def find_challenge(slug: str) -> "Challenge":
    from speechboard.challenges.models import Challenge

    if challenge := Challenge.objects.filter(slug=slug).first():
        return challenge
    known = ", ".join(Challenge.objects.values_list("slug", flat=True)) or "none; is --data-dir right?"
    raise SystemExit(f'There is no challenge "{slug}". The site has: {known}')
