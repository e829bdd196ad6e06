import argparse
import json
import os

from speechboard.cli.private_files import write_private
from speechboard.cli.server.running import add_server_arguments, running_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_server_arguments(parser, data_dir="speechboard-demo")


def run(arguments: argparse.Namespace) -> int:
    # The examples' uploads would log a hundred lines, and bury what the demo has to say.
    os.environ.setdefault("SPEECHBOARD_LOG_LEVEL", "WARNING")
    announcement, kept = arguments.data_dir / "demo.json", arguments.data_dir / "demo-accounts.json"
    with running_site(arguments, before_start=lambda: announcement.unlink(missing_ok=True)) as site:
        from speechboard.cli.server import demo_content

        accounts = demo_content.ensure_accounts(json.loads(kept.read_text()) if kept.exists() else {})
        write_private(kept, accounts)
        print("Loading the example challenges. Their teams and data are synthetic.", flush=True)
        demo_content.load_examples(site, has_model_worker=arguments.model_workers > 0)
        write_private(announcement, {"url": site.url, **accounts})

        print(f"\nThe demo is running at {site.url}. Stop it with Ctrl-C.\n")
        for role, account in accounts.items():
            print(f"  {role:<12} {account['email']:<26} password: {account['password']}")
        print(f"\nTheir API tokens are in {announcement}.", flush=True)
        site.wait_until(lambda: False)
    return 0
