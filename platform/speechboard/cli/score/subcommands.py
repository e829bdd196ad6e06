"""How the commands of one task, such as `stance clips`, end when they cannot go on."""

import argparse
import sys

from speechboard.cli.score.command import MODEL_UNAVAILABLE, WRONG_USAGE
from speechboard.cli.words import with_cause
from speechboard_scoring import ModelUnavailable, UsageError
from speechboard_scoring.messages import translated
from speechboard_scoring.messages.findings import Unreadable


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
        message, status = with_cause(error), MODEL_UNAVAILABLE
    print(f"speechboard {arguments.command}: {translated(message)}", file=sys.stderr)
    return status
