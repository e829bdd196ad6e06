"""What VibeVoice-ASR writes: a JSON list for each session, as the model gives it or as its processor parses it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Record, field_name
from speechboard_scoring.formats.segment import Segment
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings

VIBEVOICE_LAYOUT = Message("A segment of VibeVoice-ASR has Start, End, Speaker and Content.")

_BEGIN, _END = ("start", "start_time"), ("end", "end_time")
_SPEAKER, _TEXT = ("speaker", "speaker_id"), ("content", "text")
_SESSION = ("session_id", "session", "recording_id", "recording", "meeting_id", "meeting", "file_id")
_RECORDING = re.compile(r"(audio|conversation|file|meeting|rec|recording|session|uri|wav)(_?(file)?(id|name|path))?")
_NO_SPEAKER = "N/A"
_SOUND = re.compile(r"(\[[A-Za-z][A-Za-z -]{0,40}\]\s*)+")  # The model writes [Silence] or [Environmental Sounds].
_REPLY_STARTS = ("assistant", "<|im_start|>assistant", "```json", "```")
_REPLY_ENDS = ("<|endoftext|>", "<|im_end|>")


def is_vibevoice(file: File, record: Record) -> bool:
    """SegLST names the session in each object; here the file's name does, and no object names another recording."""
    fields = record.fields
    if not fields.keys().isdisjoint(_SESSION):
        return False
    if isinstance(fields.get("segments"), list):
        return True
    # In a list, an id names the segment.
    has_ids = file.suffix == ".jsonl" and not record.text("id").isdigit()
    named = (record.text(key) for key in fields if _RECORDING.fullmatch(key) or (has_ids and key == "id"))
    is_own = all(file.stem in (name, PurePosixPath(name).stem) for name in named)
    return is_own and not fields.keys().isdisjoint((*_BEGIN, "content"))


def without_chat_marks(lines: Iterable[str]) -> Iterator[str]:
    """The model's reply has its JSON between the marks of a chat's turn. The lines keep their numbers."""
    for line in lines:
        line = line.rstrip()
        end = len(line)
        while line.endswith(_REPLY_ENDS, 0, end):
            end = line.rindex("<", 0, end)
        line = line[:end]
        yield "\n" if line in _REPLY_STARTS else line + "\n"


def vibevoice_segments(file: File, record: Record, findings: Findings, needs_words: bool) -> Iterator[Segment]:
    entries = [record]
    if isinstance(listed := record.get("segments"), list):
        file.budget.spend(Unit.ROWS, len(listed), file.name, record.line)
        entries = [_as_record(record, each) for each in listed]
    for entry in entries:
        needed = (_BEGIN, _END, _TEXT if needs_words or entry.get(*_TEXT) is not None else _SPEAKER)
        if not all(isinstance(entry.get(*names), str) for names in needed):
            message = Message("A segment lacks its times or its text. {layout}", layout=VIBEVOICE_LAYOUT)
            if not needs_words:
                message = Message("A segment lacks its times or its speaker. It needs start, end and speaker.")
            findings.error("vibevoice-key", message, file.name, entry.line)
            continue
        speaker, text = entry.text(*_SPEAKER) or _NO_SPEAKER, entry.text(*_TEXT)
        if _SOUND.fullmatch(text):
            text = ""
        if speaker == _NO_SPEAKER and not text:
            continue
        if speaker == _NO_SPEAKER:
            message = Message(
                "A segment has words and no speaker. All such are scored as one speaker. {layout}",
                layout=VIBEVOICE_LAYOUT,
            )
            findings.warning("no-speaker", message, file.name, entry.line)
        yield Segment(
            file.name, entry.line, VIBEVOICE_LAYOUT, file.stem, speaker, entry.text(*_BEGIN), entry.text(*_END), text
        )


def _as_record(parent: Record, entry: Any) -> Record:
    fields = {field_name(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    return Record(parent.file, parent.line, fields)
