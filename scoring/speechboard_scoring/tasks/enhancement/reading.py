"""The clean clips with their texts, and a team's enhanced clips."""

from collections.abc import Collection, Iterator, Sequence
from importlib.util import find_spec
from pathlib import PurePosixPath
from statistics import fmean

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES, Recording, read_recording
from speechboard_scoring.families.clips.lookup import clips_by_name
from speechboard_scoring.families.clips.reading import (
    Answer,
    Reference,
    Utterance,
    check_languages,
    read_answers,
    read_languages,
    unless_silent,
)
from speechboard_scoring.families.clips.task import ClipInputs
from speechboard_scoring.files import File, report_unused
from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.texts import holds_records, reference_records
from speechboard_scoring.formats.utterances import read_kaldi_text
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.tasks.enhancement.options import EnhancementOptions

MIN_SECONDS = 0.25  # PESQ takes no less, and pystoi fails on much less.
MIN_RATE, MAX_RATE = 8000, 192_000
MAX_PESQ_SECONDS = 60  # Its C code has room for 50 stretches of speech, and crashes on more.
NO_TEXT = "<not-available>"  # URGENT writes this.


class EnhancementInputs(ClipInputs):
    shapes: dict[str, tuple[int, int]]  # Teams know each clip's rate and number of samples from the noisy one.


def missing_pesq(options: EnhancementOptions) -> str | None:
    if options.pesq and not find_spec("pesq"):
        return Message("The option pesq needs Speechboard's `pesq` extra. Install it, or leave the option out.")
    return None


def read_reference(
    files: Sequence[File], options: EnhancementOptions, findings: Findings
) -> Reference[EnhancementInputs]:
    if missing := missing_pesq(options):
        raise Unreadable(missing, code="no-pesq")
    used, items = _clean_files(files), Items[File](Message("clip"), findings)
    for item, file in clips_by_name(used, (), findings):
        items.add(item, file, file.name, None)
    ids = items.finish()
    clips: dict[str, Clip] = {}
    shapes = {}
    for item, file in ids.items():
        if (recording := read_recording(file, findings)) and _can_be_measured(recording, file, options, findings):
            clips[item], shapes[item] = recording.clip, (recording.rate, len(recording.samples))
    columns: GroupColumns = {}
    texts, languages = _read_texts(files, ids, used, columns, findings), read_languages(files, ids, used, findings)
    utterances = [
        Utterance(item, texts.get(item), languages.get(item, options.language), clips[item]) for item in sorted(clips)
    ]
    check_languages(utterances, options, findings)
    if options.asr and not texts:
        message = Message(
            "The option asr needs the words of the clips. Add a file named text, with lines of: id words."
        )
        findings.error("no-texts", message)
    report_unused(files, used, findings)
    inputs = EnhancementInputs(
        shapes=dict(sorted(shapes.items())),
        languages=sorted({each.language for each in utterances}),
        usual_seconds=fmean([clip.seconds for clip in clips.values()] or [0]),
    )
    return Reference(utterances, inputs, columns)


def read_submission(files: Sequence[File], inputs: EnhancementInputs, findings: Findings) -> dict[str, Answer]:
    def judge(item: str, recording: Recording, file: File) -> Answer:
        (rate, length), name = inputs.shapes[item], quote(file.name)
        if recording.rate != rate:
            message = Message(
                "{name} has a rate of {found} Hz, and its reference has {wanted} Hz. Keep the noisy clip's rate.",
                name=name,
                found=recording.rate,
                wanted=rate,
            )
            findings.error("other-rate", message, file.name)
        elif len(recording.samples) != length:
            message = Message(
                "{name} has {found} samples, and its reference has {wanted}. Cut or pad it to the noisy clip's length.",
                name=name,
                found=len(recording.samples),
                wanted=length,
            )
            findings.error("other-length", message, file.name)
        return unless_silent(recording, file, findings)

    return read_answers(files, inputs.shapes, findings, judge)


def _clean_files(files: Sequence[File]) -> list[File]:
    """A data set often has the folders `clean` and `noisy` side by side."""
    clips = [file for file in files if file.suffix in AUDIO_SUFFIXES]
    if not clips:
        message = Message(
            "There is no clip here. Give a folder or an archive with a clean clip <id>.wav for each item."
        )
        raise Unreadable(message, code="no-file-to-read")
    return [file for file in clips if "clean" in PurePosixPath(file.name.lower()).parts] or clips


def _can_be_measured(recording: Recording, file: File, options: EnhancementOptions, findings: Findings) -> bool:
    name, seconds = quote(file.name), recording.clip.seconds
    if recording.is_silent or seconds < MIN_SECONDS:
        message = Message(
            "{name} is silent or under {limit} s long, so nothing can be measured against it. Remove it.",
            name=name,
            limit=MIN_SECONDS,
        )
        findings.error("no-speech", message, file.name)
    elif not MIN_RATE <= recording.rate <= MAX_RATE:
        message = Message(
            "{name} has a rate of {rate} Hz. Resample it to between {least} and {most} Hz.",
            name=name,
            rate=recording.rate,
            least=MIN_RATE,
            most=MAX_RATE,
        )
        findings.error("unusual-rate", message, file.name)
    elif options.pesq and seconds > MAX_PESQ_SECONDS:
        message = Message(
            "{name} is over {limit} s long, which is too long for PESQ. Cut it, or leave the option pesq out.",
            name=name,
            limit=MAX_PESQ_SECONDS,
        )
        findings.error("long-for-pesq", message, file.name)
    else:
        return True
    return False


def _read_texts(
    files: Sequence[File], ids: Collection[str], used: list[File], columns: GroupColumns, findings: Findings
) -> dict[str, str]:
    def rows(file: File) -> Iterator[Row]:
        if not holds_records(file):
            yield from read_kaldi_text(file, findings, ids)
            return
        for record in reference_records(file, ("id",), findings):
            note_group_columns(columns, record.text("id"), record)
            yield Row(record.text("id"), record.text("text"), record.file, record.line)

    found = [file for file in files if file.stem.lower() == "text" and file.suffix not in AUDIO_SUFFIXES]
    items = Items[str](Message("text"), findings, ids)
    for row in (row for file in found for row in rows(file)):
        items.add(row.item, row.sent.strip(), row.file, row.line)
    used += found
    texts = items.finish(Message("A clip without a text is left out of WER and CER.")) if found else {}
    return {item: text for item, text in texts.items() if text not in ("", NO_TEXT)}
