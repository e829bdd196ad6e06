import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import create_model

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.options import Options, UsageError
from speechboard_scoring.statistics import slicing
from speechboard_scoring.statistics.averaging import averaged, strata
from speechboard_scoring.statistics.metrics import Metric, mean, ratio
from speechboard_scoring.statistics.resampling import MIN_STRATUM, resample
from speechboard_scoring.statistics.subsets import draw_split
from speechboard_scoring.tasks.slu import Slu
from tests.scoring import sides

QUESTIONS = "id,answer,session\nq1,A,s1\nq2,A,s1\nq3,A,s1\nq4,A,s2\nq5,A,s3\nq6,A,s3\n"
ANSWERS = "id,answer\nq1,A\nq2,A\nq3,A\nq4,B\nq5,A\nq6,B\n"
ROOMS = "session,room\ns1,home\ns2,home\ns3,cafe\n"
RATE = Metric("rate", "Rate", "", ratio("errors", "words"))


@pytest.fixture
def score(tmp_path):
    def score(attributes=ROOMS, **options):
        (tmp_path / "ref").mkdir(exist_ok=True)
        for name, text in {"ref/q.csv": QUESTIONS, "ref/attributes.csv": attributes, "a.csv": ANSWERS}.items():
            (tmp_path / name).write_text(text)
        return evaluate("slu", tmp_path / "ref", tmp_path / "a.csv", options)

    return score


@pytest.mark.parametrize(
    ("average", "accuracy"),
    [("pooled", 4 / 6), ("groups", 1.5 / 3), ("room", 1.25 / 2), ("Room", 1.25 / 2), ("session", 0.5)],
)
def test_each_average_has_its_own_total(score, average, accuracy):
    result = score(average=average)
    assert result.metrics == {"accuracy": pytest.approx(accuracy)}
    parts = {"pooled": "", "groups": "|average:groups|group_by:auto"}.get(average, f"|average:{average.lower()}")
    assert result.signature == "slu|v2" + parts
    assert (result.findings, result.reference_findings) == ([], [])


def test_an_attribute_is_a_slice_under_the_same_average(score):
    assert score().slices["room"] == {"cafe": {"accuracy": 0.5}, "home": {"accuracy": 0.75}}
    assert score(average="groups").slices["room"]["home"] == {"accuracy": 0.5}


def test_an_items_own_row_comes_before_that_of_its_group(score):
    assert score(ROOMS + "q6,street\n").slices["room"]["cafe"] == {"accuracy": 1}


@pytest.mark.parametrize(
    "table",
    [
        "Rooms of the test set\n\nSession ID; Room \ns1;home\n\ns2; home\ns3;cafe\ns3;cafe\n",
        "\troom\t\ns1\thome\ns2\thome\ns3\tcafe\n",
        "\ufeff" + ROOMS.replace("\n", "\r\n"),
    ],
)
def test_the_table_is_read_as_people_save_it(score, table):
    assert score(table).slices == score().slices


def test_an_attribute_may_have_the_name_of_a_column_of_statistics(score):
    result = score(ROOMS.replace("room", "correct"), average="correct")
    assert result.metrics == {"accuracy": 0.625}


def test_an_attribute_stands_in_for_a_slice_that_the_reference_leaves_empty(score):
    assert list(score(ROOMS.replace("room", "type")).slices["type"]) == ["cafe", "home"]


@pytest.mark.parametrize(
    ("table", "average", "mention"),
    [
        (ROOMS + "s3.wav,home\n", "pooled", 'did you mean "s3"'),
        ("id,room\ns1,home\n", "pooled", 'no row for "s2", "s3"'),
        (ROOMS.partition("\n")[2], "pooled", 'no row for "s1"'),
        (ROOMS + "s3,home\n", "pooled", "the two differ"),
        ("id\ns1\n", "pooled", "needs a header"),
        ("", "pooled", "needs a header"),
        ("id,room,Room\ns1,a,b\n", "pooled", "two columns"),
        ("id,session\ns1,a\ns2,a\ns3,b\n", "pooled", "Rename"),
        (ROOMS.replace("cafe", "x" * 200), "pooled", "Shorten"),
        (ROOMS, "rooms", "choose from: pooled, groups, session, room"),
        (ROOMS, "choice", "no such column"),
        (ROOMS.replace("cafe", ""), "room", 'no room for "q5", "q6"'),
    ],
)
def test_a_fault_makes_the_reference_invalid(score, table, average, mention):
    with pytest.raises(InvalidReference, match=mention):
        score(table, average=average)


@pytest.mark.parametrize("spelling", ["Home", "ho me"])
def test_values_that_differ_in_case_or_spacing_draw_a_warning(score, spelling):
    (warning,) = score(ROOMS.replace("s2,home", f"s2,{spelling}")).reference_findings
    assert (warning.file, warning.line, "counts apart" in warning.message) == ("attributes.csv", 3, True)


@pytest.mark.parametrize("name", ["average", "group_by"])
def test_a_task_that_declares_a_shared_option_is_refused_and_so_are_its_stored_setups(name):
    task = Slu()
    task.options_type = create_model("Own", __base__=Options, **{name: (str, "groups")})
    with pytest.raises(UsageError, match=f'declares the option "{name}"'):
        task.parse_options({})
    with pytest.raises(UsageError, match=f'declares the option "{name}"'):
        task.restore_options({name: "groups"}, [name], task.version)


def test_a_task_that_renames_its_options_as_the_guide_says_keeps_their_meaning():
    class Renamed(Slu):
        options_type = create_model("Own", __base__=Options, averaging=(str, "macro"), grouping=(str, "talk"))

        def migrate_options(self, values, version):
            if version < 2:
                values["averaging"] = values.pop("average")
                values["grouping"], values["group_by"] = values["group_by"], "legacy"
            return values

    restored = Renamed().restore_options({"average": "groups", "group_by": "day"}, ["average"], 1)
    assert dict(restored) == {"average": "pooled", "group_by": "legacy", "averaging": "groups", "grouping": "day"}


rows = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 3), st.integers(0, 4)), min_size=1)


@given(rows, st.lists(st.integers(0, 3), min_size=6, max_size=6), st.sets(st.integers(0, 2)))
def test_an_average_of_weighted_rows_is_that_of_the_rows_written_out(rows, draws, kinds):
    table = pd.DataFrame(rows, columns=["group", "kind", "errors", "words"])
    weights = np.array([[draws[group] * (kind in kinds) for group, kind, _, _ in rows]], float)
    copies = [
        (f"{row[0]}/{copy}", *row[1:])
        for row, count in zip(rows, weights[0], strict=True)
        for copy in range(int(count))
    ]
    written = pd.DataFrame(copies, columns=table.columns)
    for average, column in (("groups", "group"), ("kind", "kind")):
        rates = [RATE.of(own) for _, own in written.groupby(column)]
        if average == "groups":
            rates = [rate for rate in rates if rate is not None]
        expected = np.mean(rates) if rates and None not in rates else np.nan
        assert averaged(RATE, average, "").aggregate(table, weights)[0] == pytest.approx(expected, nan_ok=True)


def test_slices_are_the_same_in_small_batches(monkeypatch):
    table = pd.DataFrame({"kind": np.arange(90) % 13, "errors": np.arange(90), "words": 100})
    whole = slicing.slices([RATE], table, ["kind"])
    monkeypatch.setattr(slicing, "WEIGHTS_AT_ONCE", 30)
    assert slicing.slices([RATE], table, ["kind"]) == whole
    assert whole["kind"]["12"] == {"rate": pytest.approx(np.arange(12, 90, 13).mean() / 100)}


def scenarios(*sizes):
    scenario = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame({"group": [f"s{n}" for n in range(len(scenario))], "scenario": scenario})


def test_the_split_is_made_within_each_value():
    table = scenarios(2, 4, 40)
    for seed in "abcdef":
        private = table["group"].isin(draw_split(table, 0.5, seed, "scenario"))
        assert table["scenario"][private].value_counts().sort_index().tolist() == [1, 2, 20]


def test_draws_are_made_within_each_value():
    # Pooled, this mean moves only if a draw changes how many groups each scenario has.
    drawn = resample([Metric("m", "", "", mean("scenario"))], scenarios(4, 20), "scenario")["m"]
    assert np.ptp(drawn.samples) < 1e-12


def test_a_value_with_too_few_groups_gives_no_interval():
    assert resample([Metric("m", "", "", mean("scenario"))], scenarios(MIN_STRATUM - 1, 20), "scenario") == {}


def test_values_that_share_a_group_are_one_stratum():
    table = pd.DataFrame({"group": list("aabbc"), "type": list("xyyzw")})
    assert pd.factorize(strata(table, "type"))[0].tolist() == [0, 0, 0, 0, 1]


NUMBERED = "id,answer,session\n1,A,2\n2,A,2\n3,B,1\n4,B,1\n"


@pytest.mark.parametrize("table", ["id,room\n1,cafe\n2,home\n", "id,room\n1,home\n2,home\n3,cafe\n4,cafe\n"])
def test_groups_and_items_that_are_both_numbered_are_told_apart(table):
    result = sides.score("slu", {"q.csv": NUMBERED, "attributes.csv": table}, "1,A\n2,A\n3,A\n4,A\n")
    assert result.slices["room"] == {"cafe": {"accuracy": 0}, "home": {"accuracy": 1}}


def test_where_they_cannot_be_the_header_must_say():
    def cafe(header):
        files = {"q.csv": "id,answer,session\n1,A,2\n2,B,1\n", "attributes.csv": f"{header},room\n1,cafe\n2,home\n"}
        return sides.score("slu", files, "1,A\n2,A\n").slices["room"]["cafe"]["accuracy"]

    assert (cafe("item"), cafe("group")) == (1, 0)
    with pytest.raises(InvalidReference, match="of a group and of an item"):
        cafe("id")


def test_a_group_that_an_average_leaves_out_draws_a_warning():
    key = "1 a x\n0 a y\n1 b x\n"
    (warning,) = sides.score("verification", key, key, average="groups").reference_findings
    assert 'minDCF is undefined on "b"' in warning.message
