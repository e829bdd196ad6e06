"""`speechboard leaderboard`: a phase's board, as the public sees it."""

import argparse
import json
from typing import Any

from speechboard.cli.participant import exits
from speechboard.cli.participant.client import phase_path
from speechboard.cli.participant.command import add_json, add_phase, connect, reports_failures
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import number, print_table, say
from speechboard.cli.words import span, word
from speechboard_scoring.messages import Message, localized
from speechboard_scoring.messages.phrases import NOUNS, own_words
from speechboard_scoring.statistics.groups import what_is_drawn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_phase(parser)
    parser.add_argument("--benchmark", action="store_true", help=localized("show the phase's permanent benchmark"))
    add_json(parser)


@reports_failures
def run(arguments: argparse.Namespace) -> int:
    client = connect(needs_token=False)
    phase = client.phase(arguments.phase)
    if arguments.benchmark and not phase.get("benchmark"):
        raise Failure(Message("This phase has no permanent benchmark."))
    board = client.get(f"/phases/{phase['id']}/leaderboard" + "?board=benchmark" * arguments.benchmark)
    if arguments.json:
        print(json.dumps(board))
        return exits.OK
    rows, metric = board["items"] + board["late"], board["ranking_metric"]
    subsets = {"public": Message("  public subset"), "private": Message("  private subset")}
    standing = Message("final") if board["final"] else Message("provisional")
    say(
        Message("{phase} ({standing})", phase=phase_path(phase), standing=standing),
        "bold",
        subsets.get(board["subset"], ""),
    )
    if not rows:
        say(Message("Nothing has been scored yet."))
        return exits.OK
    print_table(
        [Message("Rank"), Message("Team"), Message("System"), metric, Message("95% interval"), Message("Rank range")],
        (_row(row, metric) for row in rows),
    )
    if board["ranking"]:
        say(board["ranking"]["explanation"])
    if (groups := board["groups"]) and any(row["interval"] for row in rows):
        say(what_is_drawn(groups["count"], own_words(groups["by"], NOUNS)))
    if all(row["metrics"] is None for row in rows):
        say(Message("This phase hides its scores for now."))
    return exits.OK


def _row(row: dict[str, Any], metric: str) -> list[object]:
    return [
        row["rank"] if row["role"] == "counted" else word(row["role"]),
        Message("{team} (late)", team=row["team"]) if row["rank"] and row.get("is_late") else row["team"],
        row["system"],
        number((row["metrics"] or {}).get(metric)),
        row["interval"] and span(*map(number, row["interval"])),
        row["rank_range"] and span(*row["rank_range"]),
    ]
