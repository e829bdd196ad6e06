import argparse

from speechboard.cli.server.running import add_server_arguments, running_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_server_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with running_site(arguments) as site:
        from speechboard.accounts.first_admin import claim_key

        print(f"Speechboard is running at {site.url}. Stop it with Ctrl-C.", flush=True)
        if key := claim_key():
            print(f"It has no administrator yet. To become one, open {site.url}/accounts/claim/{key}/", flush=True)
        site.wait_until(lambda: False)
    return 0
