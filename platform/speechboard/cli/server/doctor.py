import argparse
import os

from speechboard.cli.server.startup import add_data_dir, require_site, start_django
from speechboard.operations.diagnosis import CONNECT_SECONDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    os.environ.update(PGCONNECT_TIMEOUT=str(CONNECT_SECONDS), AWS_MAX_ATTEMPTS="1")
    require_site(arguments.data_dir)
    start_django(arguments.data_dir)
    from speechboard.operations.doctor import examine

    is_faulty = False
    for part, (verdict, text) in examine():
        print(f"{verdict:<6}{part:<10}{text}", flush=True)
        is_faulty |= verdict == "FAULT"
    return int(is_faulty)
