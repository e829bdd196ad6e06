from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.files import text
from speechboard_scoring.tasks.verification import Verification
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "verification")
KEY = "1 a/1 x\n1 b/1 y\n0 a/1 y\n0 b/1 x\n"
SCORES = "3 a/1 x\n1 b/1 y\n2 a/1 y\n0 b/1 x\n"


@examples(60)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.none() | st.integers(-3, 3)), max_size=25),
    st.sampled_from([0.01, 0.05, 0.5, 0.9]),
)
def test_min_dcf_and_eer_equal_those_of_scikit_learns_curve(trials, p_target):
    trials = [(1, 0), (0, 1), *trials]
    key = "".join(f"{label} e{number} t\n" for number, (label, _) in enumerate(trials))
    scores = "".join(f"e{number} t {value}\n" for number, (_, value) in enumerate(trials) if value is not None)
    filled = [(9 - 18 * label) if value is None else value for label, value in trials]
    false_alarm, hit, _ = roc_curve([label for label, _ in trials], filled, drop_intermediate=False)
    costs = (p_target * (1 - hit) + (1 - p_target) * false_alarm) / min(p_target, 1 - p_target)
    eer = np.interp(0, false_alarm + hit - 1, false_alarm)
    found = score(key, scores, p_target=p_target).metrics
    assert (found["min_dcf"], found["eer"]) == pytest.approx((costs.min(), eer))


@pytest.mark.parametrize("block", [5, text.BLOCK_LENGTH])
@pytest.mark.parametrize(
    ("key", "scores"),
    [
        ("a/1 x target\nb/1 y TARGET\n\na/1 y nontarget\nb/1 x nontarget", SCORES),
        ("a/1 x 1\nb/1 y 1\na/1 y 0\nb/1 x 0\n", "\n b/1\tx  -1e-3 \r\na/1 y +2.\n\n\nb/1 y 1\na/1 x 3"),
        (KEY + "1 a/1 x\n", SCORES + "3.0 a/1 x\n"),
        ({"trials": KEY, "utt2spk": "x a\n"}, {"a.txt": SCORES[:16].encode("utf-16"), "b.txt": SCORES[16:]}),
        ("0 7 target\n1 8 target\n0 8 nontarget\n1 7 nontarget\n", "0 7 3\n1 8 1\n0 8 2\n1 7 0\n"),
    ],
    ids=range(5),
)
def test_each_layout_gives_the_same_score(monkeypatch, block, key, scores):
    monkeypatch.setattr(text, "BLOCK_LENGTH", block)
    result = score(key, scores)
    assert (result.metrics["min_dcf"], result.metrics["eer"], result.findings) == (0.5, 0.5, [])


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("nan a/1 x", "not a finite number"),
        ("1_0 a/1 x", "not a finite number"),
        ("0,5 a/1 x", "not a finite number"),
        ("score enrol test", 'The score "score"'),
        ("3,a/1,x", "3 fields"),
        ("3 a/1\nx 3 a/1 x", "3 fields"),
        ("3 x a/1", 'Write "a/1 x"'),
        ("3 a/1 z", "not in the reference"),
        ("4 a/1 x", "also on line 1"),
    ],
)
def test_a_faulty_line_is_named(line, mention):
    sides.assert_finding(score(KEY, f"{SCORES}{line}\n"), "error", 5, mention)


def test_decisions_in_place_of_scores_draw_a_warning():
    key = "".join(f"{number % 2} e{number} t\n" for number in range(100))
    sides.assert_finding(score(key, key), "warning", None, "like decisions")


def test_a_key_with_one_label_is_refused():
    with pytest.raises(InvalidReference, match="same label"):
        score("1 a x\n1 b y\n", "1 a x\n")


def test_the_group_is_the_enrolment_up_to_its_first_slash():
    assert score("1 a/b/c d/e\n0 f g/h\n", "1 f g/h").statistics["group"].tolist() == ["a", "f"]


def test_the_order_of_the_key_reaches_no_team(tmp_path):
    (tmp_path / "scores").write_text("1 a/1 z\n1 b/1 x\n")
    seen = []
    for lines in (KEY.splitlines(), KEY.splitlines()[::-1]):
        (tmp_path / "key").write_text("\n".join(lines))
        task = Verification()
        with open_reference(task, tmp_path / "key", task.parse_options({})) as (key, _):
            seen.append(
                (task.example(task.inputs(key)), evaluate(task.name, tmp_path / "key", tmp_path / "scores").findings)
            )
    assert seen[0] == seen[1]


def test_a_key_beside_the_scores_is_not_scored():
    assert score(KEY, {"trials": KEY, "scores.txt": SCORES}).metrics["eer"] == 0.5


def laid_out(layout, header=""):
    labels = {tuple(line.split()[1:]): line[0] for line in KEY.splitlines()}
    rows = [(value, enrol, test, labels[enrol, test]) for value, enrol, test in map(str.split, SCORES.splitlines())]
    words = {"1": "target", "0": "nontarget"}
    return header + "".join(layout.format(s=s, e=e, t=t, n=n, w=words[n]) + "\n" for s, e, t, n in rows)


@pytest.mark.parametrize(
    ("layout", "header"),
    [
        ("{e} {t} {s} {w}", ""),
        ("{e} {t} {s} {w} 21.3 19.8 0.1 0.2", ""),
        ("{e} {t} {s}", "# enroll test score\n"),
        ("{e},{t},{n},{s}", "enroll_path,test_path,prediction,cosine_score\n"),
        ("{e} {t} {n} {s}.0", ""),
        ("{n} {e} {t} {s}.0", ""),
        ("{e} {t} {s}", "enrol test score\n"),
        ("{e}\t{t}\ta\t{s}", "modelid\tsegmentid\tside\tLLR\n"),
        ("{s},{t},{e}", "\nScore,Test,Enroll\n"),
        ('"{e}", "{t}", {s}', '"enrol", "test", "score"\n'),
        ("{e};{t};{s},0", "My system\nenrol;test;score\n"),
        ('{{"enrol": "{e}", "test": "{t}", "score": {s}}}', ""),
    ],
)
def test_the_scores_of_toolkits_and_tables_are_read(layout, header):
    result = score(KEY, laid_out(layout, header))
    assert (result.statistics["score"].tolist(), result.findings) == ([3, 1, 2, 0], [])


def test_a_key_may_be_a_table():
    key = {"key.tsv": laid_out("{e}\t{t}\t{w}", "modelid\tsegmentid\ttargettype\n")}
    assert score(key, SCORES).statistics["target"].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("scores", "line", "mention"),
    [
        (laid_out("{e} {t} tensor({s})"), 1, 'The score "tensor(3)"'),
        (laid_out("[{s}] {e} {t}"), 1, 'The score "[3]"'),
        (laid_out("{e} {t} tensor({s}, device='cuda:0')"), 1, 'The score "tensor(3, device'),
        (laid_out("{e} {t} {n} {n}"), 1, "3 fields"),
        (laid_out("{e} {t} {s}.5 {s}.1"), 1, "3 fields"),
        (laid_out("{e},{t},{s}", "enrol,test,score\n") + "a/1,x,\n", 6, 'The score ""'),
        (laid_out("{e},{t},{s}"), 1, "no column named"),
        (f"```\n{SCORES}```\n", 1, "Markdown fence"),
    ],
    ids=range(8),
)
def test_the_field_at_fault_is_named(scores, line, mention):
    sides.assert_finding(score(KEY, scores), "error", line, mention)


@pytest.mark.parametrize("layout", ["{e} {t} L{n}", "L{n} {e} {t}"])
def test_a_label_that_is_not_known_is_named(layout):
    key = "".join(layout.format(e=f"e{n}", t=f"t{n}", n=n % 2) + "\n" for n in range(4))
    with pytest.raises(InvalidReference, match='The label "L0"'):
        score(key, SCORES)
