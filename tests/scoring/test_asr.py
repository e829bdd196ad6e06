import json
import random
from functools import partial

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from benchmarks.make_files import WORDS
from speechboard_scoring import InvalidReference
from speechboard_scoring.measures.edit_distance.plain import align, word_edits
from speechboard_scoring.tasks.asr import Asr
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "asr")
REFERENCE = "u1 good morning\nu2 it's late\nu3\n"
words = st.lists(st.sampled_from(["a", "b", "ab", "ba", "好", "é"]), max_size=8)


@examples(60)
@given(st.lists(st.tuples(words.filter(bool), words), min_size=1, max_size=5))
def test_wer_and_cer_equal_jiwers(pairs):
    texts = [[" ".join(pair[side]) for pair in pairs] for side in (0, 1)]
    result = score(*("".join(f"u{number} {text}\n" for number, text in enumerate(side)) for side in texts))
    unspaced = [[text.replace(" ", "") for text in side] for side in texts]
    assert result.metrics == pytest.approx({"wer": jiwer.wer(*texts), "cer": jiwer.cer(*unspaced)})


@given(words, words)
def test_the_alignment_holds_both_texts_and_the_errors_that_were_counted(reference, hypothesis):
    steps = list(align(reference, hypothesis))
    assert [step.reference for step in steps if step.reference] == reference
    assert [step.hypothesis for step in steps if step.hypothesis] == hypothesis
    kinds = [step.kind for step in steps]
    assert word_edits(reference, hypothesis) == tuple(map(kinds.count, ("insertion", "deletion", "substitution")))


@pytest.mark.parametrize(
    "files",
    [
        {"hyp.txt": "u3\n\nu2\tit's  late \r\nu1 good mourning".encode("utf-16")},
        {"a.TRN": "good mourning (u1)\n", "b.trn": "it's late (u2)\n(u3)\n"},
        {"text": "u1 good mourning\nu2 it's late\nu3\n", "utt2spk": "u1 anna\n"},
        {"hyp.csv": "Utt ID;text;Pred Text\nu1;good morning;good mourning\nu2;x;it's late\nu3;x;\n"},
        {"hyp.tsv": "u1\tgood mourning\nu2\tit's late\nu3\t\n"},
        {"hyp.txt": "utt_id\ttext\nu1\tgood mourning\nu2\tit's late\nu3\n"},
        {"hyp.json": json.dumps({"u1": "good mourning", "u2": "it's late", "u3": None})},
    ],
    ids=range(7),
)
def test_each_format_gives_the_same_score(files):
    result = score(REFERENCE, files)
    assert (result.metrics, result.findings) == ({"wer": 0.25, "cer": 1 / 19}, [])


@pytest.mark.parametrize(
    ("files", "severity", "line", "mention"),
    [
        ("u1 GOOD\nu2\nu3", "warning", 1, 'Write "good"'),
        ("u1\nu2 late.\nu3", "warning", 2, "punctuation"),
        ("u1 good\nu2\n", "warning", None, '"u3"'),
        ("good (u1)\nlate (u2)\n(u3)", "error", 1, "ends in .trn"),
        ("u1 1 anna 0.5 2.0 good\n", "error", 1, "This is STM"),
        ("u1 1 0.5 0.2 good\n", "error", 1, "This is CTM"),
        ("u1 " + "a" * 500_001, "error", 1, "repeats itself"),
        ({"h.trn": "(u1)\n(u2)\n(u3)\nu4 good\n"}, "error", 4, "does not end with an id"),
        ({"h.csv": "编号,文本\nu1,\nu2,\nu3,\n"}, "error", 1, "If it is a header"),
        ({"h.csv": "id,text,duration,whisper\nu1,good,\nu2,,\nu3,,\n"}, "warning", 2, 'is in "whisper",'),
        ({"text": REFERENCE, "hyp.trn": "no (u1)"}, "warning", None, 'not read; "text" is'),
        ({"h.json": '[{"id": "u1", "text": ["good"]}]'}, "error", None, "one string"),
        ("u1\nu2\nu3\n", "warning", None, "Every text is empty"),
        ("u1 goo@@ d\nu2\nu3", "warning", 1, '"@@" marks a subword'),
        ("u1\nu2 late </s>\nu3", "warning", 2, "control token"),
        ("u1\tgood day\t0.9\nu2\tlate\t0.8\nu3\t\t0.1", "error", 1, 'so "0.9" would be scored'),
        ("u1 good day 0.9\nu2 late 0.8\nu3 no 0.1", "warning", 1, "a time or a score"),
        ("good day\nlate\nno\n", "error", 1, "seem to have no ids"),
        ("u1-0:\tref=['good']\nu1-0:\thyp=['good']\n", "error", 1, "icefall's recogs"),
        ({"h.csv": "Here it is:\n```csv\nid,text\nu1,good\n```\n"}, "error", 2, "Markdown fence"),
        ({"h.json": '[{"id": "u1", "text": "good"},\n{"id": "u2", "text": "la\n]\n'}, "error", 2, "cut short"),
        ("u1 good day\tanna\nu2 late\tanna\nu3 no\tben", "error", 1, 'so "anna" would be scored'),
        ("u1\tgood day\tlaughter\nu2\tlate\t\nu3\tno\t", "warning", 1, '"laughter" stands after a tab'),
        ("u1 0 3.5 good\nu2 0 1.5 late\nu3 0 2.5 no", "warning", 1, "a time or a score"),
        ("u1 <eng><asr> good\nu2\nu3", "warning", 1, "control token"),
        ("u1 __en__ good\nu2\nu3", "warning", 1, "control token"),
        ({"h.csv": 'The file "h.csv":\n```\nid,text\nu1,good\n```\n'}, "error", 2, "Markdown fence"),
    ],
    ids=range(27),
)
def test_a_slip_is_named_with_its_line(files, severity, line, mention):
    sides.assert_finding(score(REFERENCE, files), severity, line, mention)


@pytest.mark.parametrize(
    ("text", "code_page"),
    [
        ("bugün hava çok güzel değil mi ışık", "cp1254"),
        ("proszę zamknąć okno bo już późno", "cp1250"),
        ("příští týden půjdeme do města", "cp1250"),
    ],
    ids=["Turkish", "Polish", "Czech"],
)
def test_a_perfect_transcript_has_no_errors_in_utf8_and_is_refused_in_its_code_page(text, code_page):
    transcript = f"u1 ok\nu2 {text}\n"
    assert score(transcript, transcript).metrics == {"wer": 0, "cer": 0}
    sides.assert_finding(score(transcript, {"a.txt": transcript.encode(code_page)}), "error", 2, '"CSV UTF-8"')


def test_a_copy_of_the_reference_is_not_scored_where_the_system_gave_nothing():
    rows = [{"id": "u1", "text": "good morning", "prediction": "good"}, {"id": "u2", "text": "it's late"}]
    assert score(REFERENCE, {"h.json": json.dumps(rows)}).metrics["wer"] == 0.75


def test_a_reference_with_case_and_punctuation_expects_them():
    text = "u1 Good morning, Anna.\n"
    result = score(text, text)
    assert (result.findings, result.reference_findings) == ([], [])
    assert score(text, "u1 good morning anna", normalize="whisper-english").metrics["wer"] == 0


def test_unsplit_chinese_is_for_cer_and_is_reported_by_character():
    result = score("u1 今天天气好\n", "u1 今天天汽好\n")
    assert (result.metrics, result.findings) == ({"wer": 1, "cer": 0.2}, [])
    assert "Rank by CER" in result.reference_findings[0].message
    data = Asr().report(result.statistics, Asr().parse_options({})).data
    assert data["commonest"]["substitutions"] == [(("substitution", "气", "汽"), 1)]


def test_sclites_alternatives_are_refused_in_a_trn_reference():
    with pytest.raises(InvalidReference, match="Keep one"):
        score({"ref.trn": "{ ok / okay } then (u1)\n"}, "u1 ok")


@pytest.mark.parametrize("text", ["u1 from 1.5 2.5 percent\nu2 yes\n", "u1 no (laughs)\nu2 yes (noise)\n"])
def test_one_odd_line_makes_no_other_format(text):
    assert score(text, text).metrics["wer"] == 0


def test_a_tag_keeps_its_own_case():
    assert score("u1 GOOD DAY\n", "u1 GOOD <unk>\n").findings == []


@pytest.mark.parametrize(
    "lines",
    [
        "the ferry leaves at noon\nbring the coat\nnobody answered\nwe planted beans\n",
        "今天天气很好\n我们去公园\n",
        "今 天 很 好\n我 们 去\n天 黑 了\n",
    ],
    ids=range(3),
)
def test_a_reference_without_ids_is_refused(lines):
    with pytest.raises(InvalidReference, match="seem to have no ids"):
        score(lines, lines)


def test_ids_that_may_be_words_draw_a_warning_for_the_organizer():
    lines = "porch good day\nkitchen the kitchen is late\nhall no\n"
    result = score(lines, lines)
    assert ([each.code for each in result.reference_findings], result.findings) == (["ids-like-words"], [])


@pytest.mark.parametrize("name", ["text", "ref.trn", "ref.csv"])
def test_an_utterance_marked_to_be_ignored_is_not_scored(name):
    layout = {"text": "{} {}\n", "ref.trn": "{1} ({0})\n", "ref.csv": "{},{}\n"}[name]
    text = layout.format("u1", "good day") + layout.format("u2", "ignore_time_segment_in_scoring")
    reference = {name: "id,text\n" * name.endswith("csv") + text}
    assert score(reference, "u1 good way\nu2 some words\n").metrics["wer"] == 0.5


@pytest.mark.parametrize("text", ["good IGNORE_TIME_SEGMENT_IN_SCORING", "{ good / fine } day"])
def test_sclites_markup_among_words_is_refused_in_kaldi_text_too(text):
    with pytest.raises(InvalidReference, match="sclite"):
        score(f"u1 {text}\n", "u1 good\n")


@pytest.mark.parametrize("item", ["clips/u1.wav", "u1.wav", "u1"])
def test_a_manifest_may_have_the_paths_of_the_teams_machine(item):
    manifest = {"h.json": '{"audio_filepath": "/data/clips/u1.wav", "text": "good day", "pred_text": "good"}\n'}
    assert score(f"{item} good day\n", manifest).metrics["wer"] == 0.5
    assert not score("test/u1.wav good day\n", manifest).valid


@pytest.mark.parametrize(
    ("rule", "text", "codes"),
    [
        ("open-asr", "<|en|>▁good▁day", []),
        ("open-asr", "▁go od ▁day", ["subword-mark"]),
        ("mlc-slm", "<|en|> good day", ["control-token"]),
    ],
)
def test_a_decoders_marks_draw_a_warning_unless_the_rule_undoes_them(rule, text, codes):
    assert [each.code for each in score("u1 good day", f"u1 {text}", normalize=rule).findings] == codes


@pytest.mark.parametrize("slip", [0.05, 0.9])
def test_long_recordings_give_the_plain_distances(slip):
    rng = random.Random(0)
    words = rng.choices(WORDS, k=25_000)
    given = [rng.choice(WORDS) if rng.random() < slip else word for word in words if rng.random() > 0.02]
    row = score(f"u1 {' '.join(words)}\nu2 a", f"u1 {' '.join(given)}\nu2 {'b' * 99_000}").statistics.iloc[0]
    distances = Levenshtein.distance(words, given), Levenshtein.distance("".join(words), "".join(given))
    assert (row["word_errors"], row["character_errors"]) == distances


def test_a_setup_of_the_first_version_takes_the_texts_that_it_took():
    options = Asr().restore_options({"normalize": "none"}, [], 1)
    assert score("u1 a", "u1 " + "a" * 500_000, **options.model_dump(exclude_unset=True)).valid
    assert Asr().signature(options) == Asr().signature(Asr().parse_options({}))


def test_parts_of_a_recording_are_told_to_get_ids():
    manifest = "".join(f'{{"audio_filepath": "a.wav", "offset": {n}, "text": "part {n}"}}\n' for n in range(2))
    with pytest.raises(InvalidReference, match="an id of its own"):
        score({"r.json": manifest}, "a.wav part")
