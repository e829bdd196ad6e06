"""The fast engine against MeetEval's own."""

import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from meeteval.wer.wer.time_constrained import character_based, character_based_points
from scipy.optimize import linear_sum_assignment

from speechboard_scoring import evaluate
from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.edit_distance import engine_fast, engine_meeteval, timed_alignment
from speechboard_scoring.measures.edit_distance.word_times import word_times
from speechboard_scoring.measures.turns import Turn
from tests.examples import examples

FIXTURES = Path(__file__).parents[2] / "fixtures/smartglasses"
WORDS = ["你", "好", "吗", "ok", "okay", "international"]


def session(rng, turns, step):
    """Few words on a coarse grid of times make ties common. Turns may be empty, instant or self-overlapping."""
    made = [Turn("A", Decimal(0), step * rng.randrange(3), "你")]
    for _ in range(turns):
        begin, length = rng.randrange(4 * turns), rng.choice([0, 1, 3, 6, 9, 3 * turns])
        words = rng.choices(WORDS, k=rng.choice([0, 1, 2, 3, 7]))
        made.append(
            Turn(rng.choice("ABC"[: rng.randint(1, 3)]), begin * step, (begin + length) * step, " ".join(words))
        )
    return sorted(made, key=lambda turn: turn.begin)


@examples(400)
@given(
    st.integers(),
    st.integers(0, 25),
    st.integers(0, 25),
    st.sampled_from(["0.1", "0.5", "1", "0.30000000000000004"]),
    st.sampled_from(["0", "0.1", "1", "5"]),
    st.sampled_from([1, 3, 64]),
)
def test_totals_equal_meetevals(seed, turns, turns_heard, step, collar, strip):
    rng = random.Random(seed)
    sides = session(rng, turns, Decimal(step)), session(rng, turns_heard, Decimal(step))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timed_alignment, "STRIP_WORDS", strip)
        fast = engine_fast.word_errors(*sides, Decimal(collar))
    assert_same_totals(fast, engine_meeteval.word_errors(*sides, Decimal(collar)))


@examples(300)
@given(st.integers(), st.sampled_from(["0", "0.5", "2"]))
def test_totals_equal_meetevals_where_only_some_turns_are_out_of_time(seed, collar):
    rng = random.Random(seed)
    reference, hypothesis = [], []
    for begin in sorted(rng.sample(range(10, 90), 14)):
        words, length, shift = rng.choices(WORDS, k=4), rng.randint(1, 3), rng.choice([0, 0, 0, 0, 1, -3, 8])
        recognized = [rng.choice([word] * 6 + ["", "ok", f"{word} 好"]) for word in words]
        reference.append(Turn("A", Decimal(begin), Decimal(begin + length), " ".join(words)))
        hypothesis.append(
            Turn("x", Decimal(begin + shift), Decimal(begin + shift + length), " ".join(filter(None, recognized)))
        )
    sides = reference, sorted(hypothesis, key=lambda turn: turn.begin), Decimal(collar)
    assert_same_totals(engine_fast.word_errors(*sides), engine_meeteval.word_errors(*sides))


def assert_same_totals(fast, official):
    for ours, theirs in zip(fast, official, strict=True):
        assert sum(ours) == sum(theirs)
        assert ours.insertions - ours.deletions == theirs.insertions - theirs.deletions
        assert min(ours) >= 0


times = st.one_of(
    st.decimals(0, 20, places=1),
    st.decimals(0, 99_999_999, places=6),
    st.floats(0, 2000).map(lambda seconds: Decimal(f"{seconds:.17g}")).filter(lambda time: time.adjusted() > -30),
)


@examples(400)
@given(times, times, st.lists(st.sampled_from(WORDS), min_size=1, max_size=40), st.sampled_from(["0", "0.1", "5"]))
@example(Decimal("8.652000000000001"), Decimal(9), ["a", "b", "c"], "5")
@example(Decimal(0), Decimal(10), ["a", "b", "c"], "5")
def test_word_times_are_meetevals_to_the_last_bit(one, other, words, collar):
    span, margin = tuple(sorted((one, other))), Decimal(collar)
    turns, lengths = [Turn("A", *span, " ".join(words))], np.array([len(word) for word in words])
    intervals = [(float(begin), float(end)) for begin, end in character_based(span, words)]
    points = [(float(begin - margin), float(end + margin)) for begin, end in character_based_points(span, words)]
    assert list(zip(*word_times(turns, lengths, None), strict=True)) == intervals
    assert list(zip(*word_times(turns, lengths, margin), strict=True)) == points


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 10**6))
def test_pairing_is_optimal(rows, columns, seed):
    gains = np.random.default_rng(seed).integers(0, 6, (rows, columns))
    pairs = best_pairs(gains)
    assert gains[pairs].sum() == gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert {len(set(side)) for side in pairs} == {min(rows, columns)}


@pytest.mark.parametrize("hypothesis", ["a 1 x 0 1\n", "b 1 x 0 1 one\n", "a 1 x 0 9 " + "two " * 3000])
def test_engines_agree_on_empty_sides_and_a_stuck_model(tmp_path, hypothesis):
    (tmp_path / "ref.stm").write_text("a 1 p 0 4 one two three\na 1 q 20 30 two\nb 1 p 0 1\n")
    (tmp_path / "hyp.stm").write_text(hypothesis)
    fast, official = (
        evaluate("tsa-asr", tmp_path / "ref.stm", tmp_path / "hyp.stm", options)
        for options in ({}, {"engine": "meeteval"})
    )
    assert "engine:fast" in fast.signature
    assert fast.metrics == official.metrics


def test_scoring_on_several_cores_gives_the_same_table(monkeypatch):
    paths = FIXTURES / "references/meetings.stm", FIXTURES / "submissions/lark/meetings.stm"
    alone = evaluate("tsa-asr", *paths).statistics
    monkeypatch.setattr("speechboard_scoring.tasks.tsa_asr.task.TURNS_WORTH_FORKING", 0)
    assert evaluate("tsa-asr", *paths).statistics.equals(alone)
