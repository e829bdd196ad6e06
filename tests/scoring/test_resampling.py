import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU as SacreBleu
from scipy.stats import binom

from benchmarks.calibration import (
    ACCURACY,
    EER,
    MIN_DCF,
    SCENARIOS,
    enrolments,
    meetings,
    rank_coverage,
    sessions,
    utterances,
)
from speechboard_scoring.measures.bleu import bleu_columns
from speechboard_scoring.statistics import resampling
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import MIN_GROUPS, Draws, compare, interval, rank_ranges, resample
from speechboard_scoring.tasks.s2st.metrics import BLEU
from tests.examples import examples

WER = SCENARIOS["wer"].metric


def drawn(metric, table):
    return resample([metric], table)[metric.key]


def answers(correct):
    return pd.DataFrame({"group": [f"q{n:02}" for n in range(len(correct))], "correct": np.array(correct, float)})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["wer", "sessions", "bleu", "auroc", "speakers"])
def test_the_smallest_references_give_no_false_confidence(name):
    covered, different = SCENARIOS[name].rates(MIN_GROUPS, trials=300)
    assert 0.92 <= covered <= 0.98
    assert different <= 0.08


@pytest.mark.slow
@pytest.mark.parametrize("draws", [resampling.DRAWS, resampling.MIN_DRAWS])
def test_intervals_cover_95_percent_and_5_percent_of_equal_systems_are_told_apart(monkeypatch, draws):
    monkeypatch.setattr(resampling, "DRAWS", draws)
    covered, different = SCENARIOS["wer"].rates(50, trials=600)
    assert 0.93 <= covered <= 0.97
    assert 0.025 <= different <= 0.075


@pytest.mark.parametrize("size", [10, 12, 16, 20, 30, 40])
def test_the_interval_of_single_questions_covers_92_percent_by_the_binomial_law(size):
    truth, chances = 0.78, binom.pmf(range(size + 1), size, 0.78)
    ends = [interval(drawn(ACCURACY, answers([1] * right + [0] * (size - right)))) for right in range(size + 1)]
    shown = [(chance, each[0] <= truth <= each[1]) for chance, each in zip(chances, ends, strict=True) if each]
    assert sum(chance for chance, holds in shown if holds) / sum(chance for chance, _ in shown) >= 0.92


def test_min_dcf_is_not_drawn():
    assert set(resample([MIN_DCF, EER], next(enrolments(np.random.default_rng(0), 20)))) == {"eer"}


def test_a_p_value_at_its_floor_says_so():
    gap = compare(drawn(ACCURACY, answers([1] * 40)), drawn(ACCURACY, answers([0] * 39 + [1])))
    assert (gap.p_text, resampling.p_text(0.0016)) == ("≤ 0.001", "0.002")


def test_bleu_interval_is_as_wide_as_sacrebleus():
    random = np.random.default_rng(0)
    wanted = [[f"w{n}" for n in random.integers(0, 300, random.integers(5, 30))] for _ in range(500)]
    hypotheses = [
        " ".join(word if random.random() < skill else "x" for word in words[random.integers(0, 3) :])
        for words, skill in zip(wanted, random.beta(5, 2, len(wanted)), strict=True)
    ]
    references = [" ".join(words) for words in wanted]
    draws = drawn(
        BLEU, pd.DataFrame({"group": range(len(hypotheses)), **bleu_columns("bleu", hypotheses, references, "en")})
    )
    theirs = SacreBleu().corpus_score(hypotheses, [references], n_bootstrap=1000)
    low, high = interval(draws)
    assert draws.value == pytest.approx(theirs.score)
    assert (high - low) / 2 == pytest.approx(theirs._ci, rel=0.1)


def test_draws_stay_the_same_so_that_stored_ones_can_be_paired():
    table = answers([10**n for n in range(10)])  # each digit of a sum is one group's count
    sums = np.round(drawn(ACCURACY, table).samples * 10)
    assert (len(sums), sums[0], sums[-1]) == (1000, 2112100102, 1120220011)


def test_draws_depend_on_neither_row_order_nor_batch_size(monkeypatch):
    table = next(sessions(np.random.default_rng(0), 30)).astype({"group": str})
    first = drawn(ACCURACY, table)
    monkeypatch.setattr(resampling, "WEIGHTS_AT_ONCE", 7 * len(table))
    assert np.array_equal(drawn(ACCURACY, table.sample(frac=1, random_state=0)).to_array(), first.to_array())


def test_stored_draws_give_the_same_interval():
    draws = drawn(WER, next(meetings(np.random.default_rng(0), 12)))
    assert interval(Draws.from_array(draws.to_array())) == interval(draws)


def test_memory_is_bounded_for_a_large_reference():
    table = next(utterances(np.random.default_rng(0), 20_000))
    tracemalloc.start()
    try:
        drawn(BLEU, table)
        assert tracemalloc.get_traced_memory()[1] < 60e6  # all the weights at once would take 160 MB
    finally:
        tracemalloc.stop()


def test_too_few_groups_give_nothing_however_many_rows_they_hold():
    assert resample([ACCURACY], next(sessions(np.random.default_rng(0), MIN_GROUPS - 1))) == {}


@pytest.mark.parametrize("known", [[], [1], [0, 1]])
def test_a_metric_that_is_often_undefined_is_absent(known):
    assert resample([ACCURACY], answers(known + [None] * 20)) == {}


def test_a_few_undefined_draws_leave_every_figure_finite():
    sparse, full = drawn(ACCURACY, answers([0, 1, 1, 0] + [None] * 16)), drawn(ACCURACY, answers([0, 1, 1, 1] * 5))
    gap = compare(sparse, full)
    assert np.isnan(sparse.samples).any()
    assert np.isfinite([*interval(sparse), *gap.interval, gap.p_value]).all()
    assert rank_ranges([sparse, full], ACCURACY) == [(1, 2), (1, 2)]


def test_pairing_finds_a_small_steady_lead():
    table = next(meetings(np.random.default_rng(0), 20))
    first, second = drawn(WER, table), drawn(WER, table.assign(errors=table["errors"] + 10))
    assert interval(first)[0] < second.value < interval(first)[1]
    assert compare(first, second).p_value < 0.05
    assert rank_ranges([second, first], WER) == [(2, 2), (1, 1)]


def test_rounding_is_not_a_difference():
    table = answers(np.random.default_rng(0).random(40))
    nudged = Metric("accuracy", "", "", lambda rows, weights: ACCURACY.aggregate(rows, weights) + 2e-16)
    assert compare(drawn(ACCURACY, table), drawn(nudged, table)).p_value == 1


def test_systems_of_different_references_are_refused():
    with pytest.raises(ValueError, match="different references"):
        compare(drawn(ACCURACY, answers([0, 1] * 5)), drawn(ACCURACY, answers([0, 1] * 6)))


def test_a_board_of_one_or_none_has_ranges():
    assert rank_ranges([], WER) == []
    assert rank_ranges([drawn(ACCURACY, answers([0, 1] * 5))], WER) == [(1, 1)]


results = st.lists(st.booleans(), min_size=12, max_size=12) | st.sampled_from([[True] * 12, [False] * 12])


@given(results, results)
def test_interval_and_p_value_agree(first, second):
    first, second = drawn(ACCURACY, answers(first)), drawn(ACCURACY, answers(second))
    ends, gap, back = interval(first), compare(first, second), compare(second, first)
    assert ends is None if first.value in (0, 1) else 0 <= ends[0] < first.value < ends[1] <= 1
    assert 0 < gap.p_value <= 1
    assert (gap.p_value < 0.05) != (gap.interval[0] <= 0 <= gap.interval[1])
    assert (back.difference, back.p_value) == (-gap.difference, gap.p_value)
    assert compare(first, first) == resampling.Comparison(0, (0, 0), 1)


@examples(60)
@given(st.lists(results, min_size=1, max_size=6), st.booleans())
def test_rank_ranges_hold_the_rank_and_claim_no_more_than_comparisons(board, lower_is_better):
    systems = [drawn(ACCURACY, answers(each)) for each in [*board, board[0]]]
    sign, ranges = -1 if lower_is_better else 1, rank_ranges(systems, WER if lower_is_better else ACCURACY)
    for system, (best, worst) in zip(systems, ranges, strict=True):
        clear = [sign * gap.difference for other in systems if (gap := compare(system, other)).p_value < 0.05]
        assert best <= 1 + sum(sign * other.value > sign * system.value for other in systems) <= worst
        assert best <= 1 + sum(lead < 0 for lead in clear)
        assert worst >= len(systems) - sum(lead > 0 for lead in clear)
    assert ranges[0] == ranges[-1]


@pytest.mark.slow
@pytest.mark.parametrize("most_drawn", [2, 150])
def test_rank_ranges_hold_among_many_equal_systems_and_still_tell_unequal_ones_apart(monkeypatch, most_drawn):
    monkeypatch.setattr(resampling, "MAX_SYSTEMS_DRAWN", most_drawn)
    assert rank_coverage(20, 1e-9, groups=50, trials=100)[1] >= 0.93
    assert rank_coverage(20, 20, groups=50, trials=10)[2] < 11


def test_one_erratic_system_does_not_widen_the_ranges_of_all():
    table = next(meetings(np.random.default_rng(0), 30))
    steady = [drawn(WER, table.assign(errors=table["errors"] * factor)) for factor in (1, 1.1, 1.2)]
    erratic = drawn(WER, table.assign(errors=table["errors"] + 50_000 * (table["group"] == 0)))
    assert rank_ranges([*steady, erratic], WER) == [(1, 2), (2, 3), (3, 4), (1, 4)]


def test_rank_ranges_are_the_same_in_blocks(monkeypatch):
    tables = meetings(np.random.default_rng(0), 30)
    systems = [drawn(WER, (table := next(tables)).assign(errors=table["errors"] * (1 + n / 20))) for n in range(12)]
    whole = rank_ranges(systems, WER)
    monkeypatch.setattr(resampling, "SYSTEMS_AT_ONCE", 5)
    assert (rank_ranges(systems, WER), len(set(whole)) > 5) == (whole, True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["groups", "even"])
def test_intervals_hold_for_averages(name):
    covered, different = SCENARIOS[name].rates(20, trials=200)
    assert 0.92 <= covered <= 0.985
    assert different <= 0.08
