"""The verification task."""

from collections.abc import Iterable, Mapping, Sequence
from sys import intern

import numpy as np
import pandas as pd
from pydantic import BaseModel

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.families.detector_task import DetectorMixin
from speechboard_scoring.families.detectors import CostOptions, detector_metrics
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.by_item import in_order
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.statistics.groups import Groups
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.verification.giveaways import how_ids_tell, label_answers
from speechboard_scoring.tasks.verification.reading import Key, read_key, read_scores
from speechboard_scoring.tasks.verification.speakers import enrolled_speakers


class VerificationInputs(BaseModel):
    trials: list[str]  # These are in the order of the key, which must reach no team.


class Verification(DetectorMixin, Task[CostOptions, Key, VerificationInputs, float]):
    name = "verification"
    title = Message("Speaker verification")
    version = 1
    file_help = Message(
        "A text file with a line for each trial, in any order: `score enrol test` or `enrol test score`. "
        "A higher score means more surely the same speaker. A table with `enrol`, `test` and `score` also works."
    )
    options_type = CostOptions
    inputs_type = VerificationInputs
    ranking_metric = "min_dcf"
    signed_options = ("p_target",)
    group_noun = Message("enrolled speaker")
    item_noun = Message("trial")

    def metrics(self, options: CostOptions) -> Sequence[Metric]:
        return detector_metrics(options.costs)

    def read_reference(self, files: Sequence[File], options: CostOptions, findings: Findings) -> Key:
        return read_key(files, findings)

    def inputs(self, reference: Key) -> VerificationInputs:
        return VerificationInputs(trials=reference.trials)

    def item_ids(self, inputs: VerificationInputs) -> Iterable[str]:
        return inputs.trials

    def reference_answers(self, reference: Key) -> Iterable[LabelAnswer]:
        return label_answers(reference)

    def upload_limits(self, inputs: VerificationInputs) -> Limits:
        return reading_limits(len(inputs.trials), 500 * len(inputs.trials))

    def example(self, inputs: VerificationInputs) -> Example:
        # The trials are sorted, since keys often list targets first, or take turns between the labels.
        lines = (f"0.{place * 37 % 100:02} {trial}\n" for place, trial in enumerate(sorted(inputs.trials)))
        return Example("scores.txt", "".join(lines).encode())

    def check(
        self, files: Sequence[File], inputs: VerificationInputs, options: CostOptions, findings: Findings
    ) -> Mapping[str, float]:
        return read_scores(files, inputs.trials, findings)

    def score(self, reference: Key, answers: Mapping[str, float], options: CostOptions, hooks: Hooks) -> pd.DataFrame:
        # These are the legacy groups, by which stored setups are split. `own_groups` has the rule for all others.
        groups = [trial.partition("/")[0].partition(" ")[0] for trial in reference.trials]
        return pd.DataFrame(
            {
                "item": pd.Series(reference.trials, dtype=object),
                "group": pd.Series(groups, dtype=object),
                "target": reference.is_target.astype(np.int8),
                "score": in_order(answers, reference.trials)[:, 0],
            }
        )

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        return enrolled_speakers(self.utterance_ids(statistics))

    def utterance_ids(self, statistics: pd.DataFrame) -> list[str]:
        return [intern(trial.partition(" ")[0]) for trial in statistics["item"].tolist()]

    def giveaway(self, reference: Key) -> str | None:
        how = how_ids_tell(reference)
        fix = Message("`speechboard verification blind` writes a key with opaque ids, and its renaming table.")
        return how and sentences(how, fix)
