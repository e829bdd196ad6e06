"""How a command that needs no site ends when it cannot go on."""

import argparse
import sys

from speechboard.cli.os_errors import os_failure
from speechboard.cli.words import with_cause
from speechboard_scoring import InvalidReference, ModelUnavailable, UsageError
from speechboard_scoring.messages import Message, listed, translated
from speechboard_scoring.messages.findings import Unreadable

INVALID_SUBMISSION, WRONG_USAGE, MODEL_UNAVAILABLE = 1, 2, 3


def run_action(arguments: argparse.Namespace) -> int:
    """Calls `arguments.act`, and turns an error that a user can mend into a message and an exit status."""
    status = WRONG_USAGE
    try:
        return arguments.act(arguments)
    except Unreadable as fault:
        message = fault.finding.describe()
    except InvalidReference as error:
        faults = [finding.describe() for finding in error.findings if finding.severity == "error"]
        message = listed(Message("The reference is invalid."), faults)
    except UsageError as error:
        message = str(error)
    except OSError as error:
        message = os_failure(error)
    except ModelUnavailable as error:
        message, status = with_cause(error), MODEL_UNAVAILABLE
    print(f"speechboard {arguments.command}: {translated(message)}", file=sys.stderr)
    return status
