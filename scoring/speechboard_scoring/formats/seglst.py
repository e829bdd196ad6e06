"""MeetEval's SegLST: a JSON object for each turn."""

from collections.abc import Iterator

from speechboard_scoring.files.record import Record
from speechboard_scoring.formats.segment import Segment
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Finding, Findings, quote

SEGLST_LAYOUT = Message("A SegLST object has session_id, speaker, start_time, end_time and words.")
_WORDLESS_LAYOUT = Message("A SegLST object has session_id, speaker, start_time and end_time.")
SEGLST_KEYS = ("session_id", "speaker", "start_time", "end_time", "words")


def seglst_segments(record: Record, findings: Findings, needs_words: bool) -> Iterator[Segment]:
    """Yields one segment, or reports an error."""
    keys = SEGLST_KEYS if needs_words else SEGLST_KEYS[:-1]
    layout = SEGLST_LAYOUT if needs_words else _WORDLESS_LAYOUT
    # A turn may have no words, but it must say so: an absent key is more likely a misnamed one.
    lacking = [key for key in keys if record.get(key) is None or (key != "words" and not record.text(key))]
    mistyped = [key for key in keys if not isinstance(record.get(key), str | None)]
    if lacking:
        message = Message("The object has no value for {lacking}. {layout}", lacking=joined(lacking), layout=layout)
        findings.error("missing-key", message, record.file, record.line)
    elif mistyped:
        key = mistyped[0]
        value = quote(record.text(key))
        if key == "words":
            message = Message(
                "The value of {key} is {value}. Write it as one string, with spaces between the words.",
                key=key,
                value=value,
            )
        else:
            message = Message("The value of {key} is {value}. Write it as a string or a number.", key=key, value=value)
        findings.add(f"mistyped {key}", Finding("error", message, record.file, record.line, "mistyped-key"))
    else:
        yield Segment(record.file, record.line, layout, *map(record.text, SEGLST_KEYS))
