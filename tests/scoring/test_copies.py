"""Copies are found, and honest systems are left alone."""

import itertools

import numpy as np
import pandas as pd
import pytest

from speechboard_scoring.statistics.copies import Entry, Field, Verdict
from speechboard_scoring.statistics.fingerprints import MAX_ERRORS, fingerprint
from speechboard_scoring.statistics.marks import marks_of, row_marks, score_marks
from tests.scoring.simulated_teams import changed, entry, honest_answers, trial


def systems(count, items=1000, classes=4, seed=0):
    return list(honest_answers(np.random.default_rng(seed), count, items, classes, 0.8))


def verdicts(*entries):
    field = Field(entries)
    return [match and (match.earlier, match.verdict) for match in map(field.match, range(len(entries)))]


@pytest.mark.parametrize(("teams", "classes"), list(itertools.product([3, 20, 160], [2, 4])))
def test_a_copy_with_changed_answers_is_the_only_lead(teams, classes):
    false, found = np.sum([trial(seed, teams, 2000, classes, 0.8) for seed in range(3)], axis=0)
    assert false == 0 and found >= 2


@pytest.mark.parametrize("items", [10, 40, 200])
def test_few_binary_items_do_not_flood_a_large_field(items):
    assert sum(trial(seed, 160, items, 2, 0.8)[0] for seed in range(3)) <= 3


def test_counts_are_exact_for_few_errors_and_a_fair_sample_of_many():
    for items in (1000, 200_000):
        (original,) = systems(1, items)
        copy = changed(np.random.default_rng(1), original, 0.02, 4)
        match = Field([entry(original, 1), entry(copy, 2)]).match(1)
        counts = ((original == copy) & (copy != 0)).sum(), (original != 0).sum(), (copy != 0).sum()
        assert match.is_sample == (items > 1000)
        if match.is_sample:
            assert max(match.earlier_errors, match.later_errors) == MAX_ERRORS
            assert match.equal_errors / match.later_errors == pytest.approx(counts[0] / counts[2], abs=0.04)
        else:
            assert (match.equal_errors, match.earlier_errors, match.later_errors) == counts


def test_a_team_that_sends_its_work_again_does_not_follow_its_copy():
    (own,) = systems(1)
    assert verdicts(entry(own, 1), entry(own, 2), entry(own, 1)) == [None, (0, Verdict.SAME), None]


def test_several_copies_of_one_file_do_not_make_each_other_look_usual():
    (original,), random = systems(1), np.random.default_rng(2)
    ring = [entry(changed(random, original, 0.002, 4), team) for team in range(1, 6)]
    assert [verdict for _, verdict in verdicts(entry(original, 0), *ring)[1:]] == [Verdict.NEAR] * 5


def test_runs_of_the_baseline_are_explained_but_a_copy_of_an_improved_one_is_not():
    (baseline,), random = systems(1), np.random.default_rng(3)
    known = entry(baseline, 0, Verdict.BASELINE)
    runs = [entry(changed(random, baseline, 0.005, 4), team) for team in (1, 2)]
    assert verdicts(known, *runs)[2] == (1, Verdict.BASELINE)
    improved = baseline.copy()
    improved[np.flatnonzero(baseline)[::10]] = 0
    assert verdicts(known, entry(improved, 1), entry(improved, 2))[2] == (1, Verdict.SAME)


def test_items_that_both_left_out_are_no_equal_errors():
    halves = [[None] * 700 + list(answers[700:]) for answers in systems(2)]
    entries = [Entry(fingerprint(marks_of(half, np.array(half) != 0)), team) for team, half in enumerate(halves)]
    assert verdicts(*entries) == [None, None]


def test_two_perfect_systems_are_put_down_to_chance_unless_they_give_scores():
    perfect = np.zeros(100, int)
    assert verdicts(*(entry(perfect, team) for team in range(3)))[1] == (0, Verdict.CHANCE)
    scores = np.arange(100.0)
    scaled = [Entry(fingerprint(score_marks(each, scores > 49)), n) for n, each in enumerate([scores, np.exp(scores)])]
    assert verdicts(*scaled)[1] == (0, Verdict.SAME)


def test_rows_without_a_loss_count_only_where_they_hold_fractions():
    table, no_losses = pd.DataFrame({"item": ["a", "b"], "group": ["a", "b"], "given": [1, 0]}), np.full(2, np.nan)
    assert row_marks(table, no_losses).errors.empty
    assert len(row_marks(table.assign(given=[0.3, 0.7]), no_losses).errors) == 2
