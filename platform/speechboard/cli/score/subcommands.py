"""How the commands of one task, such as `stance clips`, end when they cannot go on."""

import argparse
import sys

from speechboard.cli.score.command import MODEL_UNAVAILABLE, WRONG_USAGE
from speechboard_scoring import ModelUnavailable, UsageError
from speechboard_scoring.findings import Unreadable


def run_subcommand(arguments: argparse.Namespace) -> int:
    """`arguments.act` is its function."""
    status = WRONG_USAGE
    try:
        return arguments.act(arguments)
    except Unreadable as fault:
        message = fault.finding.describe()
    except (UsageError, OSError) as error:
        message = str(error)
    except ModelUnavailable as error:
        message, status = f"{error}\n  Cause: {error.__cause__}" if error.__cause__ else str(error), MODEL_UNAVAILABLE
    print(f"speechboard {arguments.command}: {message}", file=sys.stderr)
    return status
