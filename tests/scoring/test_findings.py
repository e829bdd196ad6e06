from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.messages.findings import Finding, Findings, quote


def test_repeats_fold_into_the_first_with_a_count_and_examples():
    findings = Findings()
    for line in range(1, 7):
        findings.error("bad", "Bad.", "a.csv", line)
    assert findings.to_list() == [Finding("error", "Bad. (5 more like this: line 2, line 3, line 4, …)", "a.csv", 1)]


def test_errors_come_first_and_warnings_alone_refuse_nothing():
    findings = Findings()
    findings.warning("odd", "Odd.")
    assert not findings.has_errors
    findings.error("bad", "Bad.")
    assert findings.has_errors
    assert [finding.message for finding in findings.to_list()] == ["Bad.", "Odd."]


def test_a_long_value_is_quoted_in_short():
    assert quote("x" * 1000) == f'"{"x" * 60}…"'


@given(st.text(st.characters(), min_size=1))
def test_a_finding_can_be_printed_whatever_it_quotes(text):
    findings = Findings()
    findings.error("bad", text, text)
    findings.error("bad", text, text, example=text)
    [finding] = findings.to_list()
    assert (finding.message + finding.file).isprintable()


def test_findings_are_listed_by_file_and_line_whatever_the_order_found():
    findings = Findings()
    findings.warning("missing", "Missing.")
    findings.error("b", "In b.", "b.stm", 1)
    for line in (9, 30, 4, 12, 2):
        findings.error("time", f"At {line}.", "a.stm", line)
    findings.warning("mark", "A mark.", "a.stm", 1)
    assert [each.message for each in findings.to_list()] == [
        "A mark.",
        "At 2. (4 more like this: line 4, line 9, line 12, …)",
        "In b.",
        "Missing.",
    ]
