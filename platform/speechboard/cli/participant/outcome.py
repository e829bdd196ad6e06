"""A submission's receipt, the wait for its result, and that result."""

import json
import time
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Client
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import moment, number, plain, print_table, progress_bar, say

FIRST_PAUSE, LONGEST_PAUSE = 0.3, 10.0
_ENDINGS = {
    "scored": (exits.OK, "bold green", ""),
    "checked": (exits.OK, "bold green", "The file is valid. No quota was used."),
    "rejected": (exits.REJECTED, "bold red", "Fix the errors and send it again. No quota was used."),
    "failed": (exits.SITE_FAILED, "bold red", "The fault is the site's. No quota was used."),
    "cancelled": (exits.SITE_FAILED, "bold yellow", "No quota was used."),
}


def follow(client: Client, submission: dict[str, Any], wait: bool, as_json: bool) -> int:
    """Shows the submission, and gives the exit status that it stands for."""
    if not as_json:
        say(f"Submission {submission['id']}", "bold", f"  {submission['system_name']}".rstrip())
        say("Received  ", "dim", str(moment(submission["received_at"], "seconds")))
        say("SHA-256   ", "dim", submission["sha256"])
        say("Page      ", "dim", f"{client.address}/submissions/{submission['id']}/")
    if wait:
        submission = _wait(client, submission)
    status, style, advice = _ENDINGS.get(submission["status"], (exits.OK, "bold", _how_to_follow(submission)))
    if as_json:
        print(json.dumps(submission))
        return status
    if metrics := submission["metrics"]:
        print_table(["Metric", "Value"], ((key, number(value)) for key, value in metrics.items() if value is not None))
    for finding in submission["findings"]:
        place = ":".join(str(part) for part in (finding["file"], finding["line"]) if part)
        colour = "bold red" if finding["severity"] == "error" else "bold yellow"
        say(f"{finding['severity']}: ", colour, ": ".join(filter(None, [place, finding["message"]])))
    if submission["status"] == "scored":
        advice = submission["signature"] if metrics else "This phase hides its scores for now."
    say(f"{_state(submission)}. ", style, f"{submission['reason']} {advice}".strip())
    return status


def _wait(client: Client, submission: dict[str, Any]) -> dict[str, Any]:
    pause = FIRST_PAUSE
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        while not submission["finished"]:
            progress = submission["progress"] or {}
            label = plain(f"{_state(submission)} {submission['reason']}".strip())
            bar.update(task, description=label, completed=progress.get("done"), total=progress.get("total"))
            time.sleep(pause)
            pause = min(pause * 1.3, LONGEST_PAUSE)
            try:
                submission = client.get(f"/submissions/{submission['id']}")
            except Failure as fault:
                message = f"{fault} Submission {submission['id']} was received. {_how_to_follow(submission)}"
                raise Failure(message, fault.status) from None
    return submission


def _state(submission: dict[str, Any]) -> str:
    state = submission["status"].capitalize()
    if progress := not submission["finished"] and submission["progress"]:
        return f"{state}: {progress['stage']}, {progress['done']:,} of {progress['total']:,}"
    return f"{state}, place {place} in the queue" if (place := submission["place_in_queue"]) else state


def _how_to_follow(submission: dict[str, Any]) -> str:
    return f"Follow it with `speechboard status {submission['id']} --wait`."
