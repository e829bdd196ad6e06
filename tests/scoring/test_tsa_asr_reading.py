import json
from dataclasses import asdict
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import InvalidReference, UsageError, evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.formats.times import MAX_SECONDS, BadTime, parse_span
from speechboard_scoring.measures.normalizers.characters import (
    first_punctuation,
    first_unsplit_word,
    is_lone_letters,
    split_characters,
)
from speechboard_scoring.measures.normalizers.style import Style
from speechboard_scoring.tasks.tsa_asr import TsaAsr, reading
from tests.scoring import sides

REFERENCE = "s 1 A 0 2 你 好\ns 1 B 2 4 请 坐\n"
SEGMENT = {"session_id": "s", "speaker": "a", "start_time": 0, "end_time": 2, "words": "你 好"}


@pytest.fixture
def score(tmp_path):
    def score(submission, reference=REFERENCE, **options):
        for name, text in (("ref.stm", reference), ("hyp.txt", submission)):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return evaluate("tsa-asr", tmp_path / "ref.stm", tmp_path / "hyp.txt", options)

    return score


def only_finding(result, severity):
    (finding,) = result.findings
    assert (finding.severity, result.valid) == (severity, severity == "warning")
    return finding


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("s 1 a 4", "4 of the 5 fields"),
        ("s a 4 5 好", "session channel speaker begin end"),
        ("s 1 a 4,5 5 好", "with a point"),
        ("s 1 a 00:04 00:05 好", '"00:04" is not a number'),
        ("s 1 a 4 inf 好", '"inf" is not a number'),
        ("s 1 a 1_0 20 好", '"1_0" is not a number'),
        ("s 1 a -0.01 5 好", "negative"),
        ("s 1 a 4 1 好", "not its duration"),
        ("s 1 a 4 1e999999 好", "digits"),
        ("s 1 a 1e-999999 5 好", "digits"),
        (f"s 1 a 4.{'0' * 500}1 5 好", "digits"),
        (f"s 1 a 4 1e{'9' * 5000} 好", "digits"),
        ("s 1 a 1766620800 1766620802 好", "start of the recording"),
        ("s.wav 1 a 4 5 好", 'did you mean "s"'),
        ("SPEAKER s 1 4.0 1.0 <NA> <NA> a <NA> <NA>", "RTTM"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_line_is_refused_with_its_place_and_cause(score, line, mention):
    finding = only_finding(score(f"{REFERENCE}\n{line}\n"), "error")
    assert (finding.file, finding.line) == ("hyp.txt", 4)
    assert mention in finding.message


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("s 1 A 4 5 好 在APP里 了", '"在APP里" is scored as one word'),
        ("s 1 A 4 5 好 。", '"。"'),
        ("s 1 A 4 5 fine, thanks", '","'),
        ("s 1 A 4 5 好\u200b 的", "U+200B"),
        ("s 1 A 0 2 你  好", "repeats"),
    ],
)
def test_costly_line_is_scored_as_it_stands_with_a_warning(score, line, mention):
    result = score(REFERENCE + line)
    finding = only_finding(result, "warning")
    assert finding.line == 3
    assert mention in finding.message
    assert result.statistics.cpwer_insertions.sum() == len(line.split()) - 5


@pytest.mark.parametrize(
    "line",
    [
        "s 1 A 4 9 don't e-mail <unk> 3.5 or 1,000",
        "s 1 A 4 9 q\u0301-bar",
        "s 1 A 4 4",
        "s 1 A 5.551115123125783e-17 8.652000000000001 好",
        "s 1 A -0.00 +.5 好",
        "  ; s 1 A not a turn",
    ],
)
def test_harmless_line_draws_no_finding(score, line):
    assert score(REFERENCE + line).findings == []


def test_milliseconds_draw_a_warning(score):
    assert "milliseconds" in only_finding(score("s 1 a 0 400 你 好\ns 1 b 400 800 请 坐"), "warning").message


def test_each_kind_of_fault_is_reported_once_in_one_pass(score):
    result = score("s 1 a 3 1 好\n" * 50 + "s 1 a x 1\nt 1 a 0 1\nt 1 a 1 2\ns 1 a 0 1 你好\n")
    assert [(finding.severity, finding.line) for finding in result.findings] == [
        ("error", 1),
        ("error", 51),
        ("error", 52),
        ("warning", 54),
    ]
    assert "49 more" in result.findings[0].message


@pytest.mark.parametrize(
    ("submission", "errors"),
    [
        ("s 1 a 0 2 <o,f0,male> 你 好", 0),
        ("s 1 a 0 2 <unk> 你 好", 1),
        ('s 1 a 0 2 <male> 你 好\n;; LABEL "male" "Male" ""', 0),
        ("s 1 a 0 2 你 <o,f0,male> 好", 1),
    ],
)
def test_sixth_field_is_a_label_only_with_a_comma_or_a_declaration(score, submission, errors):
    assert score(submission).statistics.cpwer_insertions.sum() == errors


@pytest.mark.parametrize("markup", ["IGNORE_TIME_SEGMENT_IN_SCORING", "ignore_time_segment_in_scoring", "{ 的 / 地 }"])
def test_reference_with_sclite_markup_is_refused(score, markup):
    with pytest.raises(InvalidReference, match="means nothing to the official metric"):
        score(REFERENCE, reference=f"{REFERENCE}s 1 A 4 5 {markup}")


@pytest.mark.parametrize(
    ("change", "mention"),
    [
        ({"words": None}, "no value for words"),
        ({"speaker": " "}, "no value for speaker"),
        ({"words": ["你", "好"]}, "one string"),
        ({"start_time": True}, "a string or a number"),
        ({"end_time": float("nan")}, "not a number"),
    ],
)
def test_bad_seglst_object_is_refused_by_its_number(score, change, mention):
    finding = only_finding(score(f"[\n{json.dumps(SEGMENT)},\n{json.dumps(SEGMENT | change)}\n]"), "error")
    assert finding.message.startswith("JSON item 2: ")
    assert mention in finding.message


def test_json_beside_stm_is_left_out_with_a_warning(tmp_path):
    (tmp_path / "hyp.stm").write_text(REFERENCE, encoding="utf-8")
    (tmp_path / "hyp.json").write_text(json.dumps([SEGMENT]))
    result = evaluate("tsa-asr", tmp_path / "hyp.stm", tmp_path)
    assert only_finding(result, "warning").file == "hyp.json"
    assert result.metrics["tcpwer"] == 0


def test_twenty_speakers_pass_and_one_more_is_refused(score):
    lines = [f"s 1 p{number} 0 1 好\n" for number in range(21)]
    assert score("".join(lines[:20])).valid
    assert only_finding(score("".join(lines)), "error").line == 21


@pytest.mark.parametrize("lines", [1, 4])
def test_session_over_the_word_limit_is_refused(score, lines):
    words = "啊 " * (reading.MAX_SESSION_WORDS // lines + 1)
    result = score("".join(f"s 1 a {line} 9 {words}\n" for line in range(lines)))
    assert "200,000 words" in only_finding(result, "error").message


@pytest.mark.parametrize("limit", ["MAX_SESSION_TURNS", "MAX_TURNS"])
def test_too_many_turns_are_refused(score, monkeypatch, limit):
    monkeypatch.setattr(reading, limit, 2)
    assert "over 2 turns" in only_finding(score(REFERENCE + "s 1 a 4 5"), "error").message


@pytest.mark.parametrize("options", [{"collar": -1}, {"der_collar": "nan"}, {"collar": 1e300}, {"normalize": "yes"}])
def test_bad_option_is_refused(score, options):
    with pytest.raises(UsageError, match=next(iter(options))):
        score(REFERENCE, **options)


@pytest.mark.parametrize(("session", "name"), [("007", "example.stm"), ("room 1", "example.json")])
def test_example_is_valid_and_draws_no_finding(tmp_path, session, name):
    task, reference = TsaAsr(), tmp_path / "ref.json"
    reference.write_text(json.dumps([SEGMENT, SEGMENT | {"session_id": session}]))
    with open_reference(task, reference, task.parse_options({})) as (sessions, _):
        inputs = task.inputs(sessions)
    example = task.example(inputs)
    (tmp_path / example.name).write_bytes(example.content)

    result = evaluate("tsa-asr", reference, tmp_path / name)

    assert inputs.model_dump() == {
        "sessions": ["s", session],
        "style": asdict(Style(is_simplified=True, is_composed=True)),
        "size": {"characters": 1_000_000, "words": 500_000, "turns": 50_000},
    }
    assert (result.valid, result.findings) == (True, [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("好，我记在ＡＰＰ里了。", "好 我 记 在 app 里 了"),
        ("Don't e-mail,OK? 1,000元", "dont email ok 1000 元"),
        ("“Café”—𠮷野家……", "café 𠮷 野 家"),
        ("？！", ""),
    ],
)
def test_normalization_splits_characters_and_keeps_latin_words(text, words):
    assert split_characters(text) == words


@given(st.text(st.sampled_from("你好𠮷aB1é '-_.,。“<＃") | st.characters(codec="utf-8")))
def test_normalized_text_needs_no_warning(text):
    words = split_characters(text)
    assert (first_unsplit_word(words), first_punctuation(words)) == (None, None)


@given(st.text("好a。 \t\u3000", max_size=7))
def test_shortcut_takes_only_text_that_is_already_tidy(text):
    words = text.split(" ")
    assert is_lone_letters(text) == all(word in ("好", "a") for word in words)


@given(st.floats(1e-20, MAX_SECONDS, exclude_max=True))
def test_any_printed_float_is_read_exactly(seconds):
    assert parse_span("0", repr(seconds), "") == (0, Decimal(repr(seconds)))


@given(st.text("0123456789.eE+-_nainf٣"))
def test_any_text_is_a_time_in_range_or_a_clear_fault(text):
    try:
        _, end = parse_span("0", text, "")
    except BadTime as fault:
        assert "The end time" in str(fault)
    else:
        assert 0 <= end < MAX_SECONDS
        assert float(end) == float(text)


def test_a_score_after_a_tab_draws_a_warning():
    result = sides.score("tsa-asr", "s 1 A 0.0 1.0 good day", "s 1 A 0.0 1.0 good day\t0.93")
    sides.assert_finding(result, "warning", 1, '"0.93" stands after a tab')
