"""MeetEval's SegLST: a JSON object for each turn."""

from collections.abc import Iterator

from speechboard_scoring.files.file import File
from speechboard_scoring.files.json_records import read_json_records
from speechboard_scoring.files.segment import Segment
from speechboard_scoring.findings import Findings, quote

SEGLST_LAYOUT = "A SegLST object has session_id, speaker, start_time, end_time and words."
SEGLST_KEYS = ("session_id", "speaker", "start_time", "end_time", "words")


def read_seglst(file: File, findings: Findings) -> Iterator[Segment]:
    for record in read_json_records(file, findings):
        # A turn may have no words, but it must say so: an absent key is more likely a misnamed one.
        lacking = [key for key in SEGLST_KEYS if record.get(key) is None or (key != "words" and not record.text(key))]
        mistyped = [key for key in SEGLST_KEYS if not isinstance(record.get(key), str | None)]
        if lacking:
            message = f"The object has no value for {', '.join(lacking)}. {SEGLST_LAYOUT}"
            findings.error("missing-key", message, file.name, record.line)
        elif mistyped:
            key = mistyped[0]
            fix = "one string, with spaces between the words" if key == "words" else "a string or a number"
            message = f"The value of {key} is {quote(record.text(key))}. Write it as {fix}."
            findings.error(f"mistyped-{key}", message, file.name, record.line)
        else:
            yield Segment(file.name, record.line, SEGLST_LAYOUT, *map(record.text, SEGLST_KEYS))
