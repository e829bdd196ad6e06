import json

import pytest
from praatio import textgrid

from speechboard_scoring import InvalidReference
from speechboard_scoring.tasks.tsa_asr import task
from tests.scoring import sides

STM = "s 1 A 0.5 2 你 好\ns 1 B 2 4.25 请 坐\n"
RAW = [
    {"Start": 0, "End": 0.5, "Content": "[Silence]"},
    {"Start": 0.5, "End": 2, "Speaker": 0, "Content": "你好。"},
    {"Start": 2, "End": 4.25, "Speaker": 1, "Content": "请坐！"},
    {"Start": 5, "End": 9, "Speaker": "N/A", "Content": "[Environmental Sounds]"},
]
PARSED = [
    {"start_time": e["Start"], "end_time": e["End"], "speaker_id": e.get("Speaker"), "text": e["Content"]} for e in RAW
]
PERFECT = {"tcpwer": 0, "cpwer": 0, "der": 0, "tcorcwer": None}


def score(submission, reference=None, **options):
    return sides.score("tsa-asr", reference or {"ref.stm": STM}, submission, **options)


@pytest.fixture
def grid(tmp_path):
    def grid(form="long_textgrid", names="AB"):
        tiers = textgrid.Textgrid()
        tiers.addTier(textgrid.IntervalTier("A", [(0.5, 2, "你 好")], 0, 5))
        tiers.addTier(textgrid.IntervalTier("B", [(2, 4.25, "请\n坐")], 0, 5))
        tiers.addTier(textgrid.PointTier("marks", [], 0, 5))
        tiers.save(str(tmp_path / "grid"), form, includeBlankSpaces=True)
        return (tmp_path / "grid").read_text().replace('"B"', f'"{names[1]}"')

    return grid


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("names", ["AB", "AA"])
def test_each_interval_tier_is_a_speaker(grid, form, encoding, names):
    result = score({"h.stm": STM}, {"s.TextGrid": grid(form, names).replace("\n", "\r\n").encode(encoding)})
    assert (result.metrics, result.findings, result.reference_findings) == (PERFECT, [], [])
    assert list(result.slices["speakers"]) == ["2"]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_anywhere_is_refused_or_whole(grid, form):
    lines = grid(form).splitlines(keepends=True)
    for count in range(0, len(lines), 2):
        with pytest.raises(InvalidReference):
            score({"h.stm": STM}, {"s.TextGrid": "".join(lines[:count])})


def test_a_textgrid_may_have_exponents_and_any_text(grid):
    content = grid().replace("xmin = 0.5", "xmin = 5e-01").replace("你 好", "item [noise]")
    assert score({"h.stm": STM.replace("你 好", "item [noise]")}, {"s.TextGrid": content}).metrics == PERFECT


def test_regions_that_miss_every_turn_draw_a_warning():
    (warning,) = score({"h.stm": STM}, {"ref.stm": STM, "all.uem": "s 1 500 4250\n"}).reference_findings
    assert "Check the UEM's times" in warning.message


def test_a_negative_time_in_a_textgrid_is_refused(grid):
    with pytest.raises(InvalidReference, match="negative"):
        score({"h.stm": STM}, {"s.TextGrid": grid().replace("xmin = 0.5", "xmin = -0.5")})


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RAW),
        json.dumps(PARSED, indent=1),
        json.dumps({"file": "s.wav", "raw_text": "…", "segments": PARSED}),
        f"<|im_start|>assistant\n{json.dumps(RAW)}<|im_end|>\n<|endoftext|>",
        f"```json\n{json.dumps(RAW, indent=1)}\n```\n",
        json.dumps(RAW).replace('"Start"', '"Start time"').replace('"Speaker"', '"Speaker ID"'),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("name", ["s.json", "s.txt"])
def test_vibevoice_output_is_read_as_it_comes(content, name):
    result = score({name: content}, normalize="smartglasses")
    assert (result.metrics, result.findings) == (PERFECT, [])


@pytest.mark.parametrize(
    ("files", "severity", "mention"),
    [
        ({"s.json": json.dumps(RAW)[:-30]}, "error", "JSON cannot be read"),
        ({"s.json": '[{"Start": 1, "Content": "好"}]'}, "error", "lacks its times"),
        ({"s.json": '[{"Start": 1, "End": 2, "Content": "好"}]'}, "warning", "no speaker"),
        ({"s.wav.json": json.dumps(RAW[1:2]).replace("\\u597d\\u3002", "")}, "error", 'did you mean "s"'),
        ({"s.json": '[{"session": "t", "start": 1, "end": 2, "speaker": 0, "text": "好"}]'}, "error", "session_id"),
        ({"a.ctm": "s 1 0.5 0.3 你 0.9\n", "b.ctm": ""}, "error", "This is CTM"),
        ({"a.srt": "1\n00:00:00,500 --> 00:00:02,000\n你好\n"}, "error", "This is SRT"),
        ({"a.vtt": "WEBVTT\n\n00:00.500 --> 00:02.000\n你好\n"}, "error", "This is WebVTT"),
        ({"h.stm": "s 1 Speaker 0 0.5 2.0 你\n"}, "warning", '"Speaker_0"'),
        ({"h.stm": "s 1 Speaker 0 1 2 你\ns 1 Speaker 1 2 4 请\n"}, "warning", '"Speaker_0"'),
        ({"h.stm": "s 1 Speaker 1 0.5 2.0 你\n"}, "error", '"Speaker_1"'),
        ({"h.stm": "s 1 Li Na 0.5 2.0 你\n"}, "error", '"Li_Na"'),
        ({"h.stm": "s 1 a 2 4 請 坐\n"}, "warning", 'Write "请"'),
    ],
)
def test_a_slip_is_named(files, severity, mention):
    (finding,) = score(files).findings
    assert (finding.severity, mention in finding.message) == (severity, True), finding


@pytest.mark.parametrize(
    "line", ["s 1 a 0 2.5 2024 was", "s 1 a 0 4 10 people", "s 1 a 0 2.5 3 km\ns 1 a 3 4 ok", "s 1 0 0.5 2.0 hello"]
)
def test_a_number_as_a_word_or_a_name_is_no_slip(line):
    assert score({"h.stm": line}).findings == []


def test_traditional_characters_suit_a_traditional_reference():
    files = {"a.stm": "s 1 a 0 4 這 個 還 有 嗎\n"}
    assert score(files, files).findings == []


def test_speech_outside_the_scored_regions_costs_nothing():
    reference = {"ref.stm": STM + "s 1 C 20 21 再 见\n", "all.UEM": ";; regions\ns 1 0 3\ns 1 2.5 5\ns 1 30 40\n"}
    result = score({"h.stm": STM + "s 1 x 10 12 多 余\n"}, reference, orc=True)
    assert (result.metrics, result.reference_findings) == (PERFECT | {"tcorcwer": 0}, [])
    assert list(result.slices["speakers"]) == ["2"]


@pytest.mark.parametrize(
    ("uem", "mention"),
    [("t 1 0 5", 'no region for "s"'), ("", "no region"), ("s 0 5", "4 fields"), ("s 1 5 1", "region ends at 1")],
)
def test_a_faulty_uem_makes_the_reference_invalid(uem, mention):
    with pytest.raises(InvalidReference, match=mention):
        score({"h.stm": STM}, {"ref.stm": STM, "all.uem": uem})


@pytest.mark.parametrize("name", ["regions.txt", "s.rttm", "scenarios.csv", "s.json"])
def test_a_file_that_the_reference_does_not_use_draws_one_warning(name):
    result = score({"h.stm": STM}, {"ref.stm": STM, name: "s 1 0 5"})
    assert [(each.severity, each.file) for each in result.reference_findings] == [("warning", name)]
    assert result.findings == []


def test_orc_ignores_who_spoke():
    metrics = score({"h.stm": STM.replace("B", "A")}, orc=True).metrics
    assert (metrics["tcpwer"], metrics["tcorcwer"]) == (1, 0)


@pytest.mark.parametrize(
    ("speakers", "words", "steps"), [(11, 1, task.MAX_ORC_STEPS), (8, 30, task.MAX_ORC_STEPS), (2, 1, 10)]
)
def test_orc_that_could_not_finish_is_null_with_a_warning(monkeypatch, speakers, words, steps):
    monkeypatch.setattr(task, "MAX_ORC_STEPS", steps)
    lines = "".join(f"s 1 p{number} 0 4{' 好' * words}\n" for number in range(speakers))
    result = score({"h.stm": lines}, orc=True, average="groups")
    assert (result.metrics["tcorcwer"], result.metrics["tcpwer"] > 0) == (None, True)
    assert ["tcORC-WER was not computed" in each.message for each in result.findings] == [True]


def test_the_unit_changes_only_the_labels():
    scorer = task.TsaAsr()
    options = scorer.parse_options({"unit": "character"})
    assert [metric.label for metric in scorer.metrics(options)] == ["tcpCER", "cpCER", "DER", "tcORC-CER"]
    assert scorer.signature(options) == scorer.signature(scorer.parse_options({}))
