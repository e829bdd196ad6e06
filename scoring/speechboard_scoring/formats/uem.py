"""NIST's UEM: the regions of each session that are scored."""

from collections.abc import Mapping, Sequence

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import read_lines
from speechboard_scoring.formats.times import BadTime, Span, parse_span
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote, some_of

UEM_LAYOUT = Message("A UEM line is: session channel begin end.")
_REGION = Message("region")


def take_uem_files(files: Sequence[File]) -> tuple[list[File], list[File]]:
    """Returns the other files, and the UEM files."""
    return [file for file in files if file.suffix != ".uem"], [file for file in files if file.suffix == ".uem"]


def read_regions(
    files: Sequence[File], sessions: Mapping[str, tuple[float, float]], findings: Findings
) -> dict[str, list[Span]]:
    """Returns each session's regions in order, with those that overlap joined, or nothing if there are no files.

    `sessions` gives the first and the last time of each.
    """
    regions: dict[str, list[Span]] = {}
    for file in files:
        for number, line in read_lines(file, findings):
            fields = line.split(maxsplit=4)
            if fields[0][0] == ";":
                continue
            if len(fields) != 4:
                message = Message(
                    "The line {line} does not have 4 fields. {layout}", line=quote(line.strip()), layout=UEM_LAYOUT
                )
                findings.error("uem-fields", message, file.name, number)
                continue
            spans = regions.setdefault(fields[0], [])
            try:
                spans.append(parse_span(fields[2], fields[3], UEM_LAYOUT, _REGION))
            except BadTime as fault:
                findings.error(f"uem-{fault.kind}", str(fault), file.name, number)
    if files and (unlisted := [name for name in sessions if name not in regions]):
        message = Message(
            "The UEM has no region for {unlisted} Add a line for each session, or remove the UEM.",
            unlisted=some_of(unlisted),
        )
        findings.error("uem-unlisted", message, files[0].name)
    if sessions and (extra := [name for name in regions if name not in sessions]):
        message = Message(
            "The reference has no turn in {extra} Such a session is not in the test set.", extra=some_of(extra)
        )
        findings.warning("uem-extra", message, files[0].name)
    for name, (first, last) in sessions.items():
        if name in regions and not any(begin < last and end > first for begin, end in regions[name]):
            message = Message(
                "No region of {name} meets its turns, so none of them is scored. Check the UEM's times.",
                name=quote(name),
            )
            findings.warning("uem-apart", message, files[0].name, example=quote(name))
    return {name: _joined(regions[name]) for name in sessions if name in regions}


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for begin, end in sorted(spans):
        if joined and begin < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((begin, end))
    return joined
