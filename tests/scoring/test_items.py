import pytest

from speechboard_scoring.formats.items import Items
from speechboard_scoring.messages.findings import Findings

KNOWN = ["park_02", "cafe_01", "007", "office_03", "street_04"]


def collect(*rows):
    findings = Findings()
    items = Items("session", findings, KNOWN)
    for line, (item, answer) in enumerate(rows, 1):
        items.add(item, answer, "a.csv", line)
    return items.finish("Each earns nothing."), findings.to_list()


@pytest.mark.parametrize(
    ("written", "meant"),
    [("audio/park_02.wav", "park_02"), ("CAFE_01", "cafe_01"), ("7", "007"), ("ofice_03", "office_03")],
)
def test_an_unknown_item_is_an_error_that_names_the_near_one(written, meant):
    [finding] = collect((written, "A"))[1]
    assert (finding.severity, finding.line) == ("error", 1)
    assert f'did you mean "{meant}"?' in finding.message


def test_many_unknown_items_are_one_error_with_no_far_fetched_hint():
    [finding] = collect(*((f"x{number}", "A") for number in range(1001)))[1]
    assert "1,000 more" in finding.message
    assert "did you mean" not in finding.message


def test_missing_items_are_one_warning_with_their_cost():
    [finding] = collect(("park_02", "A"))[1]
    assert finding.severity == "warning"
    assert finding.message == '4 sessions are missing: "cafe_01", "007", "office_03", … Each earns nothing.'


def test_a_repeat_is_read_once_if_identical_and_is_otherwise_an_error():
    rows = [(item, "A") for item in KNOWN]
    assert collect(*rows, ("007", "A")) == (dict(rows), [])
    [finding] = collect(*rows, ("007", "B"))[1]
    assert (finding.severity, finding.line) == ("error", 6)
    assert "line 3" in finding.message


@pytest.mark.parametrize(("rows", "cause"), [([], "No session"), ([("", "A")], "no id")])
def test_no_item_is_an_error(rows, cause):
    [finding] = collect(*rows)[1]
    assert finding.severity == "error"
    assert cause in finding.message
