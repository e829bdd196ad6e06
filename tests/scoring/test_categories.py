"""Ranking by several metrics, on plain rows and through `compare`."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard.display.ranking import Ranking
from speechboard.display.rows import BASELINE, CONTRASTIVE, COUNTED, UNQUALIFIED, ScoredRow
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.statistics.resampling import Draws
from tests.scoring.test_compare_command import demo, page_of, run  # noqa: F401

METRICS = [
    Metric(key, key.upper(), "", mean(key), better)
    for key, better in zip("abc", ("higher", "lower", "higher"), strict=True)
]
TWO = [{"title": "One", "metrics": ["a", "b"]}, {"title": "Two", "metrics": ["c"]}]


def row(place, values, role=COUNTED, **fields):
    metrics = dict(zip("abc", values, strict=True))
    return ScoredRow(
        team="", system="", role=role, submission_id=place, metrics=metrics, interval=None, **{"slices": {}} | fields
    )


def rank(rows, **rule):
    rows = [each if isinstance(each, ScoredRow) else row(place, each) for place, each in enumerate(rows)]
    ranking = Ranking.of(RankingRule(**{"categories": TWO} | rule), METRICS, rows)
    ranking.apply_thresholds(rows)
    ranking.ranked(rows)
    return rows, ranking


def column(rows, key):
    return [each.score(key) for each in rows]


def test_a_worked_example():
    rows, ranking = rank([(3.1, 2, 12), (3.1, 3, 11), (2.9, 1, 13)], ties="1223")
    assert (column(rows, "rank_one"), column(rows, "rank_two")) == ([1.5, 2, 1.5], [2, 3, 1])
    assert (column(rows, "mean_rank"), [each.rank for each in rows]) == ([1.75, 2.5, 1.25], [2, 3, 1])
    assert [each.key for each in ranking.columns(rows)] == ["mean_rank", "rank_one", "rank_two", "a", "b", "c"]
    assert "One (A, B); Two (C)" in ranking.explanation and "1, 2, 2, 3" in ranking.explanation


def by_hand(values, sign, ties):
    merits = [-np.inf if each is None else sign * each for each in values]
    ahead, equal = (
        [[other for other in merits if test(other, own)] for own in merits] for test in (np.greater, np.equal)
    )
    if ties == "1223":
        return [Fraction(1 + len(set(each))) for each in ahead]
    return [
        1 + len(each) + Fraction(len(same) - 1, 2) * (ties == "mean") for each, same in zip(ahead, equal, strict=True)
    ]


@given(
    st.lists(st.tuples(*[st.none() | st.integers(0, 3)] * 3), max_size=7),
    st.sampled_from(["1224", "1223", "mean"]),
    st.integers(1, 4),
)
def test_ranks_are_those_of_exact_arithmetic(values, ties, weight):
    values = [(1, 1, 1), *values]
    a, b, c = (by_hand(each, sign, ties) for each, sign in zip(zip(*values, strict=True), (1, -1, 1), strict=True))
    means = [((one + two) / 2 + weight * three) / (1 + weight) for one, two, three in zip(a, b, c, strict=True)]
    rows, _ = rank(values, ties=ties, categories=[TWO[0], TWO[1] | {"weight": weight}])
    assert column(rows, "mean_rank") == pytest.approx(list(map(float, means)))
    assert [each.rank for each in rows] == by_hand(means, -1, "1224")


def test_a_metric_breaks_only_a_final_tie():
    values = [(2, 1, 1), (1, 2, 2), (0, 9, 0)]
    assert [[each.rank for each in rank(values, tie_break=key)[0]] for key in ("", "b", "c")] == [
        [1, 1, 3],
        [1, 2, 3],
        [2, 1, 3],
    ]


def test_only_rivals_move_a_mean_rank():
    def mean_ranks(role, **fields):
        return column(rank([(2, 1, 2), (1, 2, 1), row(2, (9, 0, 9), role, **fields)])[0], "mean_rank")

    assert mean_ranks(CONTRASTIVE) == mean_ranks(BASELINE) == [1, 2, None]
    assert mean_ranks(BASELINE, takes_part=True) == [2, 3, 1]


@pytest.mark.parametrize("categories", [TWO, []])
def test_an_entry_that_misses_a_threshold_is_unranked_and_moves_nobody(categories):
    rule = {"categories": categories, "thresholds": [{"metric": "b", "at_most": 0.3}]}
    rows, ranking = rank([(9, 0.31, 9), (2, 0.1 + 0.2, 2), (1, 0.3, 1), (9, None, 9)], **rule)
    assert [(each.role, each.rank) for each in rows] == [
        (UNQUALIFIED, None),
        (COUNTED, 1),
        (COUNTED, 2),
        (UNQUALIFIED, None),
    ]
    assert "Only an entry with B ≤ 0.3 is ranked." in ranking.explanation


def test_a_metric_that_nobody_has_is_left_out_and_named():
    rows, ranking = rank([(1, 1, None), (2, 0, None)], thresholds=[{"metric": "c", "at_least": 1}])
    assert (column(rows, "mean_rank"), ranking.left_out) == ([2, 1], ["c"])
    assert "no values of: C." in ranking.explanation
    rows, ranking = rank([(1, 1, None), (2, 0, None)], categories=TWO[1:])
    assert ([each.rank for each in rows], ranking.metric.key) == ([2, 1], "a")


def test_each_slice_has_its_own_mean_ranks():
    def sliced(place, values):
        return row(place, (place, -place, place), slices={"x": dict(zip("abc", values, strict=True))})

    rows, _ = rank([sliced(0, (2, 1, None)), sliced(1, (1, 2, None))])
    assert (column(rows, "mean_rank"), [each.slices["x"]["mean_rank"] for each in rows]) == ([2, 1], [1, 2])


def test_rank_ranges_come_from_the_whole_ranking_on_each_draw():
    rows, ranking = rank([(30, -30, 30), (1, -1, 1), (1.01, -1.01, 1.01), (-30, 30, -30)])
    random = np.random.default_rng(0)
    draws = {
        (each.submission_id, key): Draws(value, random.normal(value, 1, 1000), 50)
        for each in rows
        for key, value in each.metrics.items()
    }
    ranking.add_rank_ranges(rows, lambda each, key: None if key == "c" else draws[each.submission_id, key])
    assert [each.rank_range for each in rows] == [None] * 4
    ranking.add_rank_ranges(rows, lambda each, key: draws[each.submission_id, key])
    assert [each.rank_range for each in rows] == [(1, 1), (2, 3), (2, 3), (4, 4)]


RULE = (
    "categories:\n- {title: Ratios, metrics: [si_sdr, sdr]}\n"
    "- {title: 可懂度, metrics: [estoi], weight: 2}\nties: 1223\n"
)


def test_compare_ranks_by_a_rule_in_each_of_its_outputs(run, tmp_path):  # noqa: F811
    (path := tmp_path / "rule.yaml").write_text(RULE, encoding="utf-16")
    flags = "--ranking", path, "--table", tmp_path / "t.md", "--report", tmp_path / "r.html"
    printed, data = (
        run("compare", *demo("enhancement"), *flags)[1],
        run("compare", *demo("enhancement"), *flags, "--json")[1],
    )
    data = json.loads(data)
    assert [(each["name"], each["metrics"]["mean_rank"], each["rank_range"]) for each in data["systems"]] == [
        ("heron", 1, [1, 1]),
        ("wren", 2, [2, 2]),
    ]
    assert (data["ranking_metric"], data["ranking"]["categories"][1]["key"]) == ("mean_rank", "rank_可懂度")
    page = page_of(tmp_path / "r.html")
    assert page.select('.clip img[src^="data:image/jpeg"]')
    for text in (" ".join(printed.split()), (tmp_path / "t.md").read_text(), page.text):
        assert "Mean rank" in text and "with weight 2" in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("categories: [{title: A, metrics: [mos]}]", 'No metric "mos" can rank'),
        ("categories: [{title: A, metrics: []}]", "categories 1 metrics"),
        ("categories: [{title: A b, metrics: [sdr]}, {title: a-B, metrics: [sdr]}]", "the same title"),
        ("thresholds: [{metric: wer, at_most: 5}]", "write 0.05 for 5%"),
        ("thresholds: [{metric: sdr}]", "needs a lower limit"),
        ("ranking: {ties: dense}", "ties"),
        ("categories: [", "not YAML"),
        ("", "cannot be used. It has no keys"),
        ("ranking: [sdr]", "It has no keys"),
    ],
)
def test_compare_refuses_a_faulty_rule(run, tmp_path, text, message):  # noqa: F811
    (tmp_path / "rule.yaml").write_text(text)
    status, _, errors = run("compare", *demo("enhancement"), "--ranking", tmp_path / "rule.yaml")
    assert status == 2 and message in errors
