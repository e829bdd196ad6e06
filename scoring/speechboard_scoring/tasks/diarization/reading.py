"""From files to who speaks when in each session."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speechboard_scoring.files import File, report_unused
from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.formats.items import report_empty, report_missing, report_unknown
from speechboard_scoring.formats.rttm import is_rttm, read_rttm
from speechboard_scoring.formats.segment import Segment, SpeakerTurn, by_session, timed
from speechboard_scoring.formats.split_sessions import report_doubled
from speechboard_scoring.formats.transcripts import FORMATS, pick_transcripts, read_segments
from speechboard_scoring.formats.uem import read_regions, take_uem_files
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.statistics.metrics import Floats

MAX_TURNS = 2_000_000
MAX_SPEAKERS = 10_000  # This holds for each session.

MIN_TURNS_JUDGED = 10
MAX_USUAL_TURN_SECONDS = 300  # Turns take 0.3 to 30 seconds, which is 300 and more in milliseconds.

_FORMATS = {"RTTM": (".rttm",)} | FORMATS


class Talk(NamedTuple):
    speakers: list[str]
    seconds: Floats  # Each row is a begin and an end.


SILENCE = Talk([], np.empty((0, 2)))


@dataclass(frozen=True)
class Reference:
    sessions: dict[str, Talk]
    regions: dict[str, Floats]  # This is empty without a UEM.


def read_reference(files: Sequence[File], findings: Findings) -> Reference:
    files, uem_files = take_uem_files(files)
    picked, passed_over = pick_transcripts(files, findings, _FORMATS)
    report_unused(files, picked + passed_over, findings)
    sessions = _read(picked, None, findings)
    extents = {name: (talk.seconds.min(), talk.seconds.max()) for name, talk in sessions.items()}
    regions = read_regions(uem_files, extents, findings)
    return Reference(sessions, {name: np.array(spans, float) for name, spans in regions.items()})


def read_submission(files: Sequence[File], known: Sequence[str], findings: Findings) -> dict[str, Talk]:
    sessions = _read(pick_transcripts(files, findings, _FORMATS)[0], dict.fromkeys(known), findings)
    if sessions:
        missing = (name for name in known if name not in sessions)
        report_missing(missing, Message("session"), Message("A missing session is all missed speech."), findings)
    return sessions


def _read(files: Sequence[File], known: Collection[str] | None, findings: Findings) -> dict[str, Talk]:
    sessions: dict[str, list[SpeakerTurn]] = {}
    for count, turn in enumerate((turn for file in files for turn in _turns(file, findings)), 1):
        if count > MAX_TURNS:
            message = Message("There are over {limit:,} turns. Join a speaker's frames into turns.", limit=MAX_TURNS)
            raise Unreadable(message, turn.file, turn.line, code="too-many-turns")
        sessions.setdefault(turn.session, []).append(turn)
    talks = {}
    for name, turns in sessions.items():
        if known is not None and name not in known:
            report_unknown(name, known, Message("session"), findings, turns[0].file, turns[0].line)
            continue
        if turns[0].file != turns[-1].file:
            report_doubled(turns, findings)
        talks[name] = Talk([turn.speaker for turn in turns], np.array([(turn.begin, turn.end) for turn in turns]))
        _check(talks[name], turns[0], files[0].budget, findings)
    if not talks:
        report_empty(Message("turn"), findings)
    return talks


def _turns(file: File, findings: Findings) -> Iterator[SpeakerTurn]:
    if is_rttm(file):
        yield from read_rttm(file, findings)
        return
    for segments in by_session(read_segments(file, findings, needs_words=False)):
        yield from map(Segment.at, *timed(segments, findings))


def _check(talk: Talk, first: SpeakerTurn, budget: Budget, findings: Findings) -> None:
    name, begins, durations = quote(first.session), talk.seconds[:, 0], np.diff(talk.seconds)[:, 0]
    speakers = len(set(talk.speakers))
    if speakers > MAX_SPEAKERS:
        message = Message(
            "The session {name} has over {limit:,} speakers. Give each person one name for the session.",
            name=name,
            limit=MAX_SPEAKERS,
        )
        findings.error("too-many-speakers", message, first.file, first.line, name)
    else:
        budget.spend(Unit.SPEAKERS, speakers, first.file)
    if len(begins) < MIN_TURNS_JUDGED:
        return
    if (durations > begins).all():
        message = Message(
            "In {name}, every duration is larger than its begin time, so these look like end times. "
            "They are scored as durations. Write the end minus the begin.",
            name=name,
        )
        findings.warning("ends-as-durations", message, first.file, first.line, name)
    elif np.median(durations) > MAX_USUAL_TURN_SECONDS:
        message = Message(
            "The times of {name} look like milliseconds: half its turns take over {limit} seconds. "
            "They are scored as seconds. Divide them by 1000.",
            name=name,
            limit=MAX_USUAL_TURN_SECONDS,
        )
        findings.warning("milliseconds", message, first.file, first.line, name)
