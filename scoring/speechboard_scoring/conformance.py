"""Tests that every task must pass. Subclass `TaskConformance` in a pytest file, under a name that starts with Test."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from speechboard_scoring.evaluation import Result, evaluate, open_reference
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import merit
from speechboard_scoring.task import AnyTask, get_task, plain_cells

Answers = Iterable[tuple[str, int]]  # Each is an id, and which of its two answers it has.


class TaskConformance:
    """Say how an item is written, with either of two different answers, 0 and 1. The tests make the files."""

    task: str
    options: Mapping[str, object] = {}
    ranking_metric = ""  # Set this if the task's own ranking metric needs a model.
    ids: Sequence[str] = tuple(f"item{number}" for number in range(8))
    unknown_id = "stranger"
    reference_name, submission_name = "reference.txt", "submission.txt"
    reference_header = submission_header = ""
    usual_warnings = 0  # Even a right submission, as it is written here, draws this many.
    missing_is_error = False  # No answer can stand in for a missing one, as with a number.
    repeats_add_up = False  # An id may have many lines, as a session has turns.

    def reference_line(self, item: str, answer: int) -> str:
        raise NotImplementedError

    def submission_line(self, item: str, answer: int) -> str:
        """It is right if the reference has the same `answer`."""
        raise NotImplementedError

    def test_a_right_submission_draws_no_finding_and_beats_a_wrong_one(self, tmp_path: Path) -> None:
        right, wrong = self._score(tmp_path, self._key()), self._score(tmp_path, self._key(1))
        assert (len(right.findings), right.reference_findings) == (self.usual_warnings, []), right
        assert self._merit(right) > self._merit(wrong)

    def test_the_example_is_valid(self, tmp_path: Path) -> None:
        reference = self._reference(tmp_path, self._key())
        example = self._scorer.example(self._scorer.inputs_type.model_validate_json(self._inputs(reference)))
        assert example, "Teams need a valid file to start from."
        (tmp_path / example.name).write_bytes(example.content)
        result = evaluate(self.task, reference, tmp_path / example.name, self.options)
        assert result.valid, result.findings

    def test_a_missing_item_is_warned_of_and_gains_nothing(self, tmp_path: Path) -> None:
        whole, partial = self._score(tmp_path, self._key()), self._score(tmp_path, self._key()[1:])
        if self.missing_is_error:
            assert not partial.valid and self._has(partial.findings, "error", self.ids[0]), partial.findings
            return
        assert partial.valid and len(partial.findings) > len(whole.findings), partial.findings
        assert _column(partial, "item") == _column(whole, "item"), "A missing item must keep its row."
        assert self._merit(partial) < self._merit(whole), "A missing item must stay in the ranking metric."

    def test_an_unknown_item_is_an_error(self, tmp_path: Path) -> None:
        result = self._score(tmp_path, [*self._key(), (self.unknown_id, 0)])
        assert not result.valid and self._has(result.findings, "error", self.unknown_id), result.findings

    def test_no_item_at_all_is_an_error(self, tmp_path: Path) -> None:
        assert not self._score(tmp_path, []).valid, "A file with no item must be refused."

    def test_an_identical_repeat_is_read_once_or_warned_of(self, tmp_path: Path) -> None:
        once, twice = self._score(tmp_path, self._key()), self._score(tmp_path, [*self._key(), self._key()[0]])
        assert twice.valid, twice.findings
        assert twice.metrics == once.metrics or (self.repeats_add_up and self._has(twice.findings, "warning"))

    def test_two_answers_to_one_item_gain_nothing(self, tmp_path: Path) -> None:
        both = self._score(tmp_path, [*self._key(), self._key(1)[0]])
        if self.repeats_add_up:
            assert self._merit(both) < self._merit(self._score(tmp_path, self._key()))
        else:
            assert not both.valid, "Two different answers to one item must be refused."

    def test_the_order_of_a_submission_moves_no_score(self, tmp_path: Path) -> None:
        assert self._score(tmp_path, self._mixed()[::-1]).metrics == self._score(tmp_path, self._mixed()).metrics

    def test_the_check_is_blind_to_the_answers(self, tmp_path: Path) -> None:
        keys = self._key(), self._key(1), self._mixed()
        assert len({self._inputs(self._reference(tmp_path, key)) for key in keys}) == 1, "The inputs hold answers."
        for answers in (self._key(), self._key()[2:], [*self._mixed(), (self.unknown_id, 1)]):
            first, *others = (self._score(tmp_path, answers, key).findings for key in keys)
            assert others == [first, first], "A finding depends on the answers."

    def test_subsets_add_up(self, tmp_path: Path) -> None:
        """A subset scores as a test set of its own would, and a weight of 2 as the row twice."""
        half = len(self.ids) // 2
        whole, part = (self._score(tmp_path, self._mixed()[:size], self._key()[:size]) for size in (None, half))
        table = whole.statistics
        assert table is not None
        inside = table["item"].isin(_column(part, "item")).to_numpy()
        doubled = table.iloc[np.repeat(np.arange(len(table)), inside + 1)]
        for metric in self._scorer.metrics(self._options):
            weighted = metric.aggregate(table, np.array([inside, inside + 1], float))
            expected = np.array([part.metrics[metric.key], metric.of(doubled)], float)
            np.testing.assert_allclose(weighted, expected, atol=1e-9, err_msg=metric.key)

    def test_stored_statistics_give_the_same_scores_and_a_report(self, tmp_path: Path) -> None:
        import pandas as pd

        result = self._score(tmp_path, self._mixed()[0 if self.missing_is_error else 1 :])
        assert result.statistics is not None
        stored = pd.DataFrame(json.loads(json.dumps(plain_cells(result.statistics).to_dict("list"), allow_nan=False)))
        assert {metric.key: metric.of(stored) for metric in self._scorer.metrics(self._options)} == result.metrics
        assert set(self._scorer.report(stored, self._options).rows.index) <= set(stored.index)

    def test_a_comparison_can_tell_a_wrong_item_from_a_right_one(self, tmp_path: Path) -> None:
        right, mixed = (self._score(tmp_path, answers).statistics for answers in (self._key(), self._mixed()))
        assert right is not None and mixed is not None
        gaps = self._scorer.item_losses(mixed, self._ranking) - self._scorer.item_losses(right, self._ranking)
        assert gaps.shape == (len(right),) and not (gaps < -1e-9).any(), "A right answer must not lose more."

    def test_attributes_are_slices_and_can_be_averaged(self, tmp_path: Path) -> None:
        groups = list(dict.fromkeys(_column(self._score(tmp_path, self._key()), "group")))
        reference = self._reference(tmp_path, self._key())
        rows = (f'"{group}",{"early" if place < len(groups) // 2 else "late"}\n' for place, group in enumerate(groups))
        reference.with_name("attributes.csv").write_text("".join(["id,part\n", *rows]), encoding="utf-8")
        options = {**self.options, "average": "part"}
        result = evaluate(self.task, reference.parent, self._submission(tmp_path, self._mixed()), options)
        key = self._ranking.key
        parts = np.array([result.slices["part"][value][key] for value in ("early", "late")], float)
        np.testing.assert_allclose(np.array(result.metrics[key], float), parts.mean(), equal_nan=False)

    @property
    def _scorer(self) -> AnyTask:
        return get_task(self.task)

    @property
    def _options(self) -> Options:
        return self._scorer.parse_options(self.options)

    @property
    def _ranking(self) -> Metric:
        wanted = self.ranking_metric or self._scorer.ranking_metric_under(self._options)
        ranking = next(metric for metric in self._scorer.metrics(self._options) if metric.key == wanted)
        assert ranking.can_rank, "The ranking metric needs a direction: better is higher or lower."
        return ranking

    def _key(self, shift: int = 0) -> list[tuple[str, int]]:
        return [(item, (place + shift) % 2) for place, item in enumerate(self.ids)]

    def _mixed(self) -> list[tuple[str, int]]:
        """Every third answer is wrong."""
        return [(item, (answer + (place % 3 == 2)) % 2) for place, (item, answer) in enumerate(self._key())]

    def _merit(self, result: Result) -> float:
        value = result.metrics.get(self._ranking.key)
        assert value is not None, result.findings
        return merit(self._ranking, value)

    def _score(self, folder: Path, answers: Answers, key: Answers | None = None) -> Result:
        reference = self._reference(folder, key or self._key())
        return evaluate(self.task, reference, self._submission(folder, answers), self.options)

    def _inputs(self, reference: Path) -> str:
        with open_reference(self._scorer, reference, self._options) as (content, _):
            return self._scorer.inputs(content).model_dump_json()

    def _reference(self, folder: Path, key: Answers) -> Path:
        lines = [self.reference_header, *(self.reference_line(*each) for each in key)]
        return _write(folder, self.reference_name, lines)

    def _submission(self, folder: Path, answers: Answers) -> Path:
        lines = [self.submission_header, *(self.submission_line(*each) for each in answers)]
        return _write(folder, self.submission_name, lines)

    @staticmethod
    def _has(findings: Sequence[Finding], severity: str, mention: str = "") -> bool:
        return any(finding.severity == severity and mention in finding.message for finding in findings)


def _write(folder: Path, name: str, lines: Sequence[str]) -> Path:
    path = Path(mkdtemp(dir=folder), name)
    path.write_text("".join(f"{line}\n" for line in lines if line), encoding="utf-8")
    return path


def _column(result: Result, name: str) -> list[Any]:
    assert result.statistics is not None, result.findings
    return result.statistics[name].tolist()
