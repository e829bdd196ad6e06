"""`speechboard scores`: all scores of a challenge, for its organizers."""

import argparse
import json
from itertools import groupby
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.command import add_challenge, add_json, connect, reports_failures
from speechboard.cli.participant.terminal import number, print_table, say
from speechboard.cli.words import word
from speechboard_scoring.messages import Message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_challenge(parser)
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    scores = connect().get(f"/challenges/{arguments.challenge}/scores")
    if arguments.json:
        print(json.dumps(scores))
        return exits.OK
    for phase, group in groupby(scores["items"], key=lambda row: row["phase"]):
        rows = sorted(group, key=lambda row: (row["rank"] is None, row["rank"]))
        metric, subset = rows[0]["ranking_metric"], rows[0]["subset"]
        say(phase, "bold", Message("  on the private subset") if subset == "private" else "")
        print_table(
            [Message("Rank"), Message("Id"), Message("Team"), Message("System"), Message("Status"), metric],
            (_row(row, subset, metric) for row in rows),
        )
    if not scores["items"]:
        say(Message("Nothing has been submitted yet."))
    return exits.OK


def _row(row: dict[str, Any], subset: str, metric: str) -> list[object]:
    score = number(row["metrics"].get(subset, {}).get(metric))
    return [
        row["rank"] or word(row["role"]) or None,
        row["submission"],
        row["team"],
        row["system"],
        word(row["status"]),
        score,
    ]
