import argparse

from django.db import OperationalError

from speechboard.cli.server.startup import add_data_dir, require_site, start_django
from speechboard.core.queues import QUEUES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("queues", nargs="+", choices=QUEUES, help="the queues to serve, the most urgent first")
    parser.add_argument(
        "--quick", action="store_true", help="take only short jobs, and leave the rest to other workers"
    )
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.quick and "gpu" in arguments.queues:
        raise SystemExit("A quick worker serves only check and score, as loading a model is not a short job.")
    require_site(arguments.data_dir)
    start_django(arguments.data_dir)
    _require_database()
    from speechboard.workers.worker import work

    work(arguments.queues, is_quick=arguments.quick)
    return 0


def _require_database() -> None:
    """Otherwise a worker with a wrong DATABASE_URL would idle in silence, and fail at its first job."""
    from speechboard.operations.tables import pending_migrations

    try:
        if pending_migrations():
            raise SystemExit("The database is not migrated. Check DATABASE_URL, or start `speechboard serve` first.")
    except OperationalError as error:
        raise SystemExit(f"The worker cannot use the database: {error}") from None
