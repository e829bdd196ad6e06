"""NIST's RTTM, of which only the lines of type SPEAKER are read."""

import re
from collections.abc import Iterator

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import lines_of, read_lines, refuse_fence, text_blocks
from speechboard_scoring.formats.segment import SpeakerTurn
from speechboard_scoring.formats.times import BEGIN, DURATION, BadTime, parse_seconds
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote

RTTM_LAYOUT = Message("An RTTM line is: SPEAKER session channel begin duration <NA> <NA> speaker <NA> <NA>.")

_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "CB", "A/P", "SU"),
}
_CONFIDENCE = re.compile(r"(?i:<?NA>?)|[-+.0-9][-+.0-9eE]*")
_NUMBER = re.compile(r"[.0-9]+")
_TYPE = re.compile(r"[A-Z][A-Z_/-]*")


def is_rttm(file: File) -> bool:
    lines = (line for _, line in lines_of(text_blocks(file)) if not line.lstrip().startswith(";"))
    first = next(lines, "").split(maxsplit=1)
    return file.suffix == ".rttm" or (bool(first) and first[0].upper() in {"SPEAKER", *_OTHER_TYPES})


def read_rttm(file: File, findings: Findings) -> Iterator[SpeakerTurn]:
    refuse_fence(file)
    for number, line in read_lines(file, findings):
        fields = line.split(maxsplit=10)
        kind = fields[0].upper()
        if kind[0] == ";" or kind in _OTHER_TYPES:
            continue
        if kind != "SPEAKER" and _TYPE.fullmatch(fields[0]):
            message = Message(
                "{field} is not a type of line that RTTM has, so the line is ignored. {layout}",
                field=quote(fields[0]),
                layout=RTTM_LAYOUT,
            )
            findings.warning("rttm-type", message, file.name, number)
        elif fault := _fault(line, fields):
            findings.error(*fault, file.name, number)
        else:
            try:
                begin = float(parse_seconds(fields[3], BEGIN, RTTM_LAYOUT))
                duration = float(parse_seconds(fields[4], DURATION, RTTM_LAYOUT))
            except BadTime as bad:
                findings.error(bad.kind, str(bad), file.name, number)
            else:
                # dscore adds in floats too, which decides whether two turns overlap and which frame an end falls in.
                yield SpeakerTurn(file.name, number, fields[1], fields[7], begin, begin + duration)


def _fault(line: str, fields: list[str]) -> tuple[str, str] | None:
    """Returns the kind and the message of the line's fault, if it has one."""
    if fields[0].upper() != "SPEAKER":
        return "rttm-start", Message(
            "The line {line} does not start with SPEAKER. {layout}", line=quote(line.strip()), layout=RTTM_LAYOUT
        )
    if len(fields) > 8 and fields[7] == "<NA>" and _NUMBER.fullmatch(fields[5]):
        return "rttm-space", Message(
            "The line {line} has a space in its session's id, which shifts the fields. {layout}",
            line=quote(line.strip()),
            layout=RTTM_LAYOUT,
        )
    if len(fields) < 8 or fields[7] == "<NA>":
        return "rttm-speaker", Message(
            "The line {line} has no speaker as its eighth field. {layout}", line=quote(line.strip()), layout=RTTM_LAYOUT
        )
    # Otherwise `Speaker 0` and `Speaker 1` would be read as one person.
    confidence = fields[8] if len(fields) > 8 else "<NA>"
    is_numbered = confidence.isdigit() and fields[7].lower() in ("speaker", "spk")
    if len(fields) > 10 or is_numbered or not _CONFIDENCE.fullmatch(confidence):
        return "rttm-space", Message(
            "The line {line} has a space in its speaker's name or its session's id, which shifts the fields. {layout}",
            line=quote(line.strip()),
            layout=RTTM_LAYOUT,
        )
    return None
