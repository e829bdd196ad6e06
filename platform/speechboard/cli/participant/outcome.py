"""A submission's receipt, the wait for its result, and that result."""

import json
import time
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import Client
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import moment, number, plain, print_table, progress_bar, say
from speechboard.cli.words import word
from speechboard_scoring.messages import Message, sentences, translated

FIRST_PAUSE, MAX_PAUSE = 0.3, 10.0
_ENDINGS = {
    "scored": (exits.OK, "bold green", ""),
    "checked": (exits.OK, "bold green", Message("The file is valid. No quota was used.")),
    "rejected": (exits.REJECTED, "bold red", Message("Fix the errors and send it again. No quota was used.")),
    "failed": (exits.SITE_FAILED, "bold red", Message("The fault is the site's. No quota was used.")),
    "cancelled": (exits.SITE_FAILED, "bold yellow", Message("No quota was used.")),
}


def follow(client: Client, submission: dict[str, Any], wait: bool, as_json: bool) -> int:
    """Shows the submission, and gives the exit status that it stands for."""
    if not as_json:
        say(Message("Submission {number}", number=submission["id"]), "bold", f"  {submission['system_name']}".rstrip())
        say(Message("Received  "), "dim", moment(submission["received_at"], submission["time_zone"], seconds=True))
        say("SHA-256   ", "dim", submission["sha256"])
        for slug, value in submission["declarations"].items():
            say(Message("Declared  "), "dim", f"{slug}={value}")
        if reason := submission["void"]:
            say(Message("Void      "), "bold red", reason)
        say(Message("Page      "), "dim", f"{client.address}/submissions/{submission['id']}/")
    if wait:
        submission = _wait(client, submission)
    status, style, advice = _ENDINGS.get(submission["status"], (exits.OK, "bold", _how_to_follow(submission)))
    if as_json:
        print(json.dumps(submission))
        return status
    if metrics := submission["metrics"]:
        print_table(
            [Message("Metric"), Message("Value")],
            ((key, number(value)) for key, value in metrics.items() if value is not None),
        )
    for finding in submission["findings"]:
        place = ":".join(str(part) for part in (finding["file"], finding["line"]) if part)
        colour = "bold red" if finding["severity"] == "error" else "bold yellow"
        say(
            Message("{severity}: ", severity=word(finding["severity"])),
            colour,
            ": ".join(filter(None, [place, finding["message"]])),
        )
    if submission["status"] == "scored":
        advice = submission["signature"] if metrics else Message("This phase hides its scores for now.")
    say(Message("{state}. ", state=_state(submission)), style, sentences(submission["reason"], advice))
    return status


def _wait(client: Client, submission: dict[str, Any]) -> dict[str, Any]:
    pause = FIRST_PAUSE
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        while not submission["finished"]:
            progress = submission["progress"] or {}
            label = plain(f"{translated(_state(submission))} {submission['reason']}".strip())
            bar.update(task, description=label, completed=progress.get("done"), total=progress.get("total"))
            time.sleep(pause)
            pause = min(pause * 1.3, MAX_PAUSE)
            try:
                submission = client.get(f"/submissions/{submission['id']}")
            except Failure as fault:
                message = Message(
                    "{fault} Submission {number} was received. {advice}",
                    fault=fault,
                    number=submission["id"],
                    advice=_how_to_follow(submission),
                )
                raise Failure(message, fault.status) from None
    return submission


def _state(submission: dict[str, Any]) -> str:
    state = translated(word(submission["status"])).capitalize()
    if progress := not submission["finished"] and submission["progress"]:
        counts = {"done": progress["done"], "total": progress["total"]}
        return Message("{state}: {stage}, {done:,} of {total:,}", state=state, stage=progress["stage"], **counts)
    if place := submission["place_in_queue"]:
        return Message("{state}, place {place} in the queue", state=state, place=place)
    return state


def _how_to_follow(submission: dict[str, Any]) -> str:
    return Message("Follow it with `speechboard status {number} --wait`.", number=submission["id"])
