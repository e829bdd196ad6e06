"""The stance task."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
from pydantic import BaseModel

from speechboard_scoring.examples import example_table
from speechboard_scoring.files import File
from speechboard_scoring.findings import Findings
from speechboard_scoring.metrics import Metric
from speechboard_scoring.reporting import Report
from speechboard_scoring.stance.dimensions import DIMENSIONS
from speechboard_scoring.stance.metrics import METRICS
from speechboard_scoring.stance.reference import Labels, read_labels
from speechboard_scoring.stance.report import dimensions_report
from speechboard_scoring.stance.submission import Judgement, ToJudge, read_judgements, speaker_id
from speechboard_scoring.stance.tables import KEY_COLUMNS, KEY_SEPARATOR
from speechboard_scoring.task import Example, Hooks, Options, Task

_NUMBERS = ["score", "flip_rate", "disagreement", "signed_probability"]


class StanceInputs(BaseModel):
    to_judge: ToJudge


class Stance(Task[Options, Labels, StanceInputs, Judgement]):
    name = "stance"
    title = "Interpersonal stance"
    version = 1
    file_help = (
        "A zip of the `runs/` folder that the StanceBench CLI wrote, or one CSV with `dimension`, `prompt_id_unique`, "
        "`a_id`, `b_id`, `avg_score_a` and `avg_score_b`. Scores go from -2 to 2. The example says whom to judge."
    )
    options_type = Options
    inputs_type = StanceInputs
    ranking_metric = "auroc"
    signed_options = ()
    slices = ("dimension",)
    board_slice = "dimension"
    slice_titles = {name: dimension.title for name, dimension in DIMENSIONS.items()}

    def metrics(self, options: Options) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: Options, findings: Findings) -> Labels:
        return read_labels(files, findings)

    def inputs(self, reference: Labels) -> StanceInputs:
        sides = {name: {key: "".join(poles) for key, poles in rows.items()} for name, rows in reference.items()}
        return StanceInputs(to_judge=sides)

    def item_ids(self, inputs: StanceInputs) -> Iterable[str]:
        return (key for conversations in inputs.to_judge.values() for key in conversations)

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
        self, files: Sequence[File], inputs: StanceInputs, options: Options, findings: Findings
    ) -> Mapping[str, Judgement]:
        return read_judgements(files, inputs.to_judge, findings)

    def score(
        self, reference: Labels, answers: Mapping[str, Judgement], options: Options, hooks: Hooks
    ) -> pd.DataFrame:
        """A row for each labelled speaker. A conversation is one group, in however many dimensions it stands."""
        rows: list[tuple[object, ...]] = []
        for dimension, conversations in reference.items():
            for key, poles in conversations.items():
                for side, positive in poles.items():
                    item = speaker_id(dimension, key, side)
                    if item in answers:
                        score, flip_rate, (disagreement, signed, stable) = answers[item]
                        kept = stable and signed is not None
                        rows.append((item, key, dimension, positive, kept, score, flip_rate, disagreement, signed))
                    else:
                        rows.append((item, key, dimension, positive, False, None, None, None, None))
        table = pd.DataFrame(rows, columns=["item", "group", "dimension", "positive", "kept", *_NUMBERS])
        return table.astype({"positive": int, "kept": int} | dict.fromkeys(_NUMBERS, float))

    def report(self, statistics: pd.DataFrame, options: Options) -> Report:
        return dimensions_report(statistics)
