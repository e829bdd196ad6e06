import argparse

from django.core.management import execute_from_command_line

from speechboard.cli.server.startup import add_data_dir, require_site, start_django

WORK_WITHOUT_A_SITE = {"check", "help", "makemigrations", "migrate"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="the command and its arguments")


def run(arguments: argparse.Namespace) -> int:
    # As with the other commands, --data-dir may come last.
    parser = argparse.ArgumentParser("speechboard manage", add_help=False, allow_abbrev=False)
    add_data_dir(parser)
    arguments, words = parser.parse_known_args(arguments.words, arguments)
    if words and words[0] not in WORK_WITHOUT_A_SITE:
        require_site(arguments.data_dir)
    start_django(arguments.data_dir)
    execute_from_command_line(["speechboard manage", *words])
    return 0
