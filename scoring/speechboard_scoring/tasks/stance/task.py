"""The stance task."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.detection import shares_outranked
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.printing.analysis import Analysis
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.marks import Marks, score_marks
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.stance.dimensions import DIMENSIONS
from speechboard_scoring.tasks.stance.metrics import METRICS
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.reference import Labels, how_ids_tell, read_labels, report_public_ids
from speechboard_scoring.tasks.stance.report import dimensions_report
from speechboard_scoring.tasks.stance.screening import label_answers
from speechboard_scoring.tasks.stance.submission import Judgement, ToJudge, read_judgements, speaker_id
from speechboard_scoring.tasks.stance.tables import KEY_COLUMNS, KEY_SEPARATOR

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ["score", "flip_rate", "disagreement", "signed_probability"]
_POLES = {"positive", "negative", "positive_roles", "negative_roles"}


class StanceInputs(BaseModel):
    to_judge: ToJudge


class Stance(Task[StanceOptions, Labels, StanceInputs, Judgement]):
    name = "stance"
    title = Message("Interpersonal stance")
    version = 2
    file_help = Message(
        "A zip of the `runs/` folder that `speechboard stance judge` or the StanceBench CLI wrote, or one CSV "
        "with `dimension`, `prompt_id_unique`, `a_id`, `b_id`, `avg_score_a` and `avg_score_b`. "
        "Scores go from -2 to 2. The example says whom to judge."
    )
    options_type = StanceOptions
    inputs_type = StanceInputs
    ranking_metric = "auroc"
    signed_options = ()
    group_noun = Message("conversation")
    slices = ("dimension",)
    board_slice = "dimension"
    slice_titles = {name: dimension.shown_title for name, dimension in DIMENSIONS.items()}

    def titles_of_slices(self, options: StanceOptions) -> Mapping[str, str]:
        return {name: dimension.shown_title for name, dimension in options.all_dimensions.items()}

    def migrate_options(self, values: dict[str, Any], version: int) -> dict[str, Any]:
        return {"speakers": "categories"} | values if version < 2 else values

    def signature_parts(self, options: StanceOptions) -> dict[str, object]:
        parts = super().signature_parts(options)
        if options.dimensions:
            poles = {name: each.model_dump(include=_POLES) for name, each in options.dimensions.items()}
            parts["dimensions"] = hashlib.sha256(json.dumps(poles, sort_keys=True).encode()).hexdigest()[:8]
        return parts

    def metrics(self, options: StanceOptions) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: StanceOptions, findings: Findings) -> Labels:
        labels = read_labels(files, options, findings)
        report_public_ids(labels, findings)
        return labels

    def inputs(self, reference: Labels) -> StanceInputs:
        sides = {name: {key: "".join(poles) for key, poles in rows.items()} for name, rows in reference.items()}
        return StanceInputs(to_judge=sides)

    def item_ids(self, inputs: StanceInputs) -> Iterable[str]:
        return (key for conversations in inputs.to_judge.values() for key in conversations)

    def reference_answers(self, reference: Labels) -> Iterable[LabelAnswer]:
        return label_answers(reference)

    def upload_limits(self, inputs: StanceInputs) -> Limits:
        conversations = sum(map(len, inputs.to_judge.values()))
        return reading_limits(conversations, 16_000 * conversations)  # A row holds a judge's evidence for each clip.

    def example(self, inputs: StanceInputs) -> Example:
        rows = [
            {"dimension": dimension}
            | dict(zip(KEY_COLUMNS, key.split(KEY_SEPARATOR, 2), strict=True))
            | {"speakers_to_judge": sides}
            | {f"avg_score_{side}": "0" if side in sides else "" for side in "ab"}
            for dimension, conversations in inputs.to_judge.items()
            for key, sides in conversations.items()
            if sides
        ]
        return example_table("scores", rows)

    def check(
        self, files: Sequence[File], inputs: StanceInputs, options: StanceOptions, findings: Findings
    ) -> Mapping[str, Judgement]:
        return read_judgements(files, inputs.to_judge, options.all_dimensions, findings)

    def score(
        self, reference: Labels, answers: Mapping[str, Judgement], options: StanceOptions, hooks: Hooks
    ) -> pd.DataFrame:
        """Each labelled speaker has a row. A conversation is one group, in however many dimensions it stands."""
        import pandas as pd  # The import is slow, and `speechboard stance clips` does not need it.

        rows: list[tuple[object, ...]] = []
        for dimension, conversations in reference.items():
            for key, labels in conversations.items():
                for side, label in labels.items():
                    item = speaker_id(dimension, key, side)
                    speaker = item, key, dimension, label.role or label.category, label.is_positive
                    if item in answers:
                        score, flip_rate, (disagreement, signed, stable) = answers[item]
                        kept = stable and signed is not None
                        rows.append((*speaker, kept, score, flip_rate, disagreement, signed))
                    else:
                        rows.append((*speaker, False, None, None, None, None))
        table = pd.DataFrame(rows, columns=["item", "group", "dimension", "role", "positive", "kept", *_NUMBERS])
        return table.astype({"positive": int, "kept": int} | dict.fromkeys(_NUMBERS, float))

    def giveaway(self, reference: Labels) -> str | None:
        return how_ids_tell(reference)

    def report(self, statistics: pd.DataFrame, options: StanceOptions) -> Report:
        return dimensions_report(statistics, options.all_dimensions)

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        """Judges score on scales of their own, so only the order within each dimension is compared."""
        scores, is_positive = (
            statistics["score"].fillna(0).to_numpy(float),
            statistics["positive"].to_numpy(bool),
        )
        losses = np.zeros(len(scores))
        for rows in statistics.groupby("dimension").indices.values():
            losses[rows] = shares_outranked(scores[rows], is_positive[rows])
        return losses

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        dimensions = statistics.groupby("dimension").indices.values()
        return score_marks(statistics["score"].to_numpy(float), statistics["positive"].to_numpy(bool), dimensions)

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        pole = Message("{role} ({sign})", role=row["role"], sign="+" if row["positive"] else "−")
        return {Message("Label"): pole, Message("Score"): row["score"]}

    def analysis(self, systems: Mapping[str, pd.DataFrame], metric: Metric, options: StanceOptions) -> Analysis:
        from speechboard_scoring.tasks.stance.analysis import analyze  # SciPy is slow to import.

        return analyze(systems, metric, options.all_dimensions)
