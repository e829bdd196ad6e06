"""Who is labelled, and dimensions of an organizer's own."""

import pytest

from speechboard_scoring import InvalidReference, UsageError, evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.tasks.stance import Stance

KEYS = "prompt_id_unique,a_id,b_id"
BOTH = "category_a,category_b,role_a,role_b"
HUMOUR = {"title": "Humour", "positive": ["Playful", "Ironic"], "negative": "Grave"}


@pytest.fixture
def labelled(tmp_path):
    """The first row is under test, and the second gives both poles."""

    def read(columns, cells, **options):
        poles = {BOTH: "Politeness,Rudeness,Polite,Uncivil", "role_a,role_b": "Polite,Uncivil"}
        rows = [f"{KEYS},{columns}", f"p,a,b,{cells}", f"q,a,b,{poles.get(columns, 'Politeness,Rudeness')}"]
        (tmp_path / "S2.csv").write_text("\n".join(rows), encoding="utf-8")
        with open_reference(Stance(), tmp_path / "S2.csv", Stance().parse_options(options)) as (labels, findings):
            return {side: label.is_positive for side, label in labels["S2"]["p | a | b"].items()}, findings

    return read


@pytest.mark.parametrize("category", ["Politeness.", "POLITENESS !", "Ｐｏｌｉｔｅｎｅｓｓ。", "politeness\u00a0;"])
def test_a_category_counts_whatever_its_case_width_or_closing_punctuation(labelled, category):
    assert labelled("category_a,category_b", f"{category},Warmth") == ({"a": True}, [])


def test_a_role_alone_gives_its_pole(labelled):
    assert labelled("role_a,role_b", "courteous.,Impolite") == ({"a": True, "b": False}, [])


@pytest.mark.parametrize(
    ("columns", "cells", "says"),
    [
        ("category_a,category_b", "Politness,Other", 'did you mean "Politeness"'),
        ("category_a,category_b", "Politeness (high),Other", 'did you mean "Politeness"'),
        ("role_a,role_b", "Curteous,Unsociable", 'did you mean "Courteous"'),
        (BOTH, "Politeness,,Gracious,", "set the option speakers to categories"),
        (BOTH, "Politeness,,,", "S2 has no such role"),
        (BOTH, "Warmth,,Polite,", "Only the role is of S2"),
    ],
)
def test_no_speaker_is_dropped_in_silence(labelled, columns, cells, says):
    poles, (finding,) = labelled(columns, cells)
    assert (poles, finding.severity, finding.file, finding.line) == ({}, "warning", "S2.csv", 2)
    assert says in finding.message and "more like this" not in finding.message


def test_the_category_decides_against_the_role_with_a_warning(labelled):
    poles, (finding,) = labelled(BOTH, "Politeness,,Impolite,")
    assert poles == {"a": True} and "opposite poles" in finding.message


def test_categories_lift_the_rule_of_roles(labelled):
    assert labelled(BOTH, "Politeness,,Gracious,", speakers="categories") == ({"a": True}, [])


def test_setups_of_the_first_version_go_by_category():
    task = Stance()
    assert task.signature(task.restore_options({}, [], version=1)) == "stance|v2|speakers:categories"
    assert task.signature(task.restore_options({"speakers": "roles", "dimensions": {}}, [], version=2)) == "stance|v2"


def test_the_warning_about_empty_scores_names_the_first(tmp_path):
    (tmp_path / "S0.csv").write_text(f"{KEYS},role_a,role_b\np,a,b,Warm,Aloof\nq,a,b,Warm,Aloof\nr,a,b,Warm,Firm\n")
    (tmp_path / "scores.csv").write_text(f"{KEYS},avg_score_a,avg_score_b\nr,a,b,1,\nq,a,b,1,nan\n")
    (finding,) = evaluate("stance", tmp_path / "S0.csv", tmp_path / "scores.csv").findings
    assert (finding.file, finding.line) == ("scores.csv", 3)
    assert finding.message.startswith('3 scores are missing: "S0 | q | a | b | b"')


def test_a_dimension_of_ones_own_is_scored_beside_the_benchmarks(tmp_path):
    for side, name, text in [
        ("ref", "humour.csv", "category_a,category_b\np,a,b,Playful,Grave\nq,a,b,ironic,Warmth"),
        ("ref", "S0.csv", "category_a,category_b\np,a,b,Warmth,Coldness"),
        ("hyp", "all.csv", "dimension,avg_score_a,avg_score_b\np,a,b,H1,1,0\nq,a,b,h1,-1,\np,a,b,S0,1,0"),
    ]:
        (tmp_path / side).mkdir(exist_ok=True)
        (tmp_path / side / name.replace("humour", "h1")).write_text(f"{KEYS},{text}\n")
    result = evaluate("stance", tmp_path / "ref", tmp_path / "hyp", {"dimensions": {"H1": HUMOUR}})
    assert {name: values["auroc"] for name, values in result.slices["dimension"].items()} == {"H1": 0.5, "S0": 1}
    with pytest.raises(InvalidReference, match="dimension of this row is unknown"):
        evaluate("stance", tmp_path / "ref", tmp_path / "hyp")


def test_the_signature_follows_the_poles_and_not_the_wording():
    def signature(**changes):
        return Stance().signature(Stance().parse_options({"dimensions": {"H1": HUMOUR | changes}}))

    assert signature() == signature(title="Wit", question="Is it funny?") != signature(negative="Dour")
    assert "Playful" not in signature()


@pytest.mark.parametrize(
    ("dimensions", "says"),
    [
        ({"../x": HUMOUR}, "cannot be an id"),
        ({"s0": HUMOUR}, "differ only in case"),
        ({"H1": HUMOUR | {"negative": "playful."}}, "is at both poles"),
        ({"H1": HUMOUR | {"positive_roles": "Clown"}}, "both positive_roles and negative_roles"),
        ({"H1": {"title": "Humour"}}, "dimensions.H1.positive: this key is required"),
    ],
)
def test_a_faulty_dimension_is_explained(dimensions, says):
    with pytest.raises(UsageError, match=says):
        Stance().parse_options({"dimensions": dimensions})
