"""From files to a label or a score for each trial."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.families.detectors import report_decisions, report_one_label
from speechboard_scoring.files import RECORD_SUFFIXES, File, pick_files, report_passed_over, report_unused
from speechboard_scoring.formats.by_item import ByItem, are_distinct, hashes_of, places_among
from speechboard_scoring.formats.items import Items, report_empty, report_missing
from speechboard_scoring.formats.trials import LABEL, SCORE, Value, trial_blocks, trial_lines
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.statistics.metrics import Floats

_TRIAL = Message("trial")
_SUFFIXES = (".txt", ".tsv", ".lst", ".trials", ".key", ".score", ".scores")


class Key(NamedTuple):
    trials: list[str]
    is_target: NDArray[np.bool_]


def read_key(files: Sequence[File], findings: Findings) -> Key:
    picked = _pick(files, "trials")
    report_unused(files, picked, findings)
    try:
        trials, labels = _faultless_key(picked)
    except ValueError:
        by_trial = _read_lines(picked, LABEL, Items(_TRIAL, findings), findings)
        trials, labels = list(by_trial), np.array(list(by_trial.values()))
    if not trials:
        report_empty(_TRIAL, findings)
    report_one_label(labels, findings)
    return Key(trials, labels == 1)


def read_scores(files: Sequence[File], trials: Sequence[str], findings: Findings) -> ByItem:
    """Whatever a finding names comes from the trials sorted, since the order of a key often follows its labels."""
    picked = _pick(files, "scores")
    report_passed_over(files, picked, _SUFFIXES, findings)
    try:
        row = _faultless_scores(picked, trials)
    except ValueError:
        by_trial = _read_lines(picked, SCORE, Items(_TRIAL, findings, sorted(trials)), findings)
        row = np.array([by_trial.get(trial, np.nan) for trial in trials])
    if np.isnan(row).all():
        report_empty(_TRIAL, findings)
        return ByItem(trials, row)
    missing = sorted(trials[place] for place in np.flatnonzero(np.isnan(row)).tolist())
    report_missing(missing, _TRIAL, Message("A missing trial gets the worst score for its label."), findings)
    report_decisions(row, findings)
    return ByItem(trials, row)


def _pick(files: Sequence[File], kaldi_name: str) -> list[File]:
    """Only the trials or the scores of a Kaldi folder are read."""
    named = [file for file in files if PurePosixPath(file.name).name == kaldi_name]
    others = [file for file in files if not file.is_utt2spk] or files
    # A table beside a list is more likely to describe the recordings.
    fallback = ("",) if any(not file.suffix for file in others) else RECORD_SUFFIXES
    return named or pick_files(others, _SUFFIXES, fallback)


def _faultless_key(files: Sequence[File]) -> tuple[list[str], Floats]:
    """Raises ValueError if a line is faulty or a trial is repeated."""
    trials, labels = [], [np.empty(0)]
    for file in files:
        for own, values in trial_blocks(file, LABEL, ()):
            trials += own
            labels.append(values)
    if not are_distinct(hashes_of(trials)):
        raise ValueError
    return trials, np.concatenate(labels)


def _faultless_scores(files: Sequence[File], trials: Sequence[str]) -> Floats:
    """Raises ValueError if a line is faulty, or a trial is unknown or repeated."""
    blocks = [(hashes_of(own), values) for file in files for own, values in trial_blocks(file, SCORE, trials)]
    given, scores = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    if (places := places_among(hashes_of(trials), given)) is None:
        raise ValueError
    row = np.full(len(trials), np.nan)
    row[places] = scores
    return row


def _read_lines(files: Sequence[File], value: Value, items: Items[float], findings: Findings) -> dict[str, float]:
    for file in files:
        for trial, number, line in trial_lines(file, value, items, findings):
            if trial not in items and (swapped := " ".join(trial.split()[::-1])) in items:
                message = Message(
                    "The trial {trial} has its recordings the other way round. Write {swapped}.",
                    trial=quote(trial),
                    swapped=quote(swapped),
                )
                findings.error("swapped-trial", message, file.name, line)
            else:
                items.add(trial, number, file.name, line)
    return items.answers
