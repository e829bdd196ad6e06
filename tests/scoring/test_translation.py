import json
from functools import partial
from itertools import combinations_with_replacement, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import BLEU, CHRF

from speechboard_scoring import InvalidReference, UsageError
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.measures import ngrams
from speechboard_scoring.measures.edit_distance import resegmentation
from speechboard_scoring.measures.edit_distance.resegmentation import resegment
from speechboard_scoring.tasks.translation import Translation, task
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "translation")
LINES = ["Der Zug fährt um acht.", '"Gut", sagte sie.', "Wir warten am Fluss.", "Es regnet, oder?", "Das ist alles."]
REFERENCE = "\n".join(LINES) + "\n"
TALKS = "".join(
    json.dumps({"id": f"s{number}", "talk": "ab"[number > 2], "source": "Some words.", "text": text}) + "\n"
    for number, text in enumerate(LINES)
)
texts = st.lists(
    st.sampled_from(["a", "b", "Ab", "a,", "b.", "1.5", "好的", "船が出る", "배가 떠났다", "&quot;", "é-"]), max_size=9
).map(" ".join)


@pytest.mark.parametrize("tokenizer", ["13a", "zh", "char", "intl", "ja-mecab", "ko-mecab"])
@examples(30)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=6).filter(lambda pairs: pairs[0][0]))
def test_chrf_and_bleu_equal_sacrebleus(tokenizer, pairs):
    references, hypotheses = map(list, zip(*pairs, strict=True))
    files = (
        {"f.json": json.dumps([{"id": n, "text": text} for n, text in enumerate(side)])}
        for side in (references, hypotheses)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "SEGMENTS_AT_ONCE", 4)
        metrics = score(*files, tokenizer=tokenizer).metrics
    assert metrics["chrf"] == pytest.approx(CHRF().corpus_score(hypotheses, [references]).score)
    assert metrics["bleu"] == pytest.approx(BLEU(tokenize=tokenizer).corpus_score(hypotheses, [references]).score)


@pytest.mark.parametrize(
    ("options", "tokenizer"),
    [({}, "13a"), ({"target_language": "zh-TW"}, "zh"), ({"target_language": "ja", "tokenizer": "intl"}, "intl")]
    + [({"target_language": language}, "char") for language in ("th", "lo", "km", "my", "bo")]
    + [({"target_language": "ja"}, "ja-mecab"), ({"target_language": "kor"}, "ko-mecab")],
)
def test_the_language_picks_the_tokenizer(options, tokenizer):
    assert Translation().signature(Translation().parse_options(options)) == f"translation|v2|tokenizer:{tokenizer}"


@pytest.mark.parametrize(
    "files",
    [
        {"hyp.de": (REFERENCE.replace("\n", " \r\n") + "\n\n").encode("utf-8-sig")},
        {"hyp.tsv": "id\thypothesis\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(LINES, 1))},
        {"hyp.txt": "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(LINES, 1))},
    ],
    ids=range(3),
)
def test_each_format_gives_the_same_score(files):
    result = score(REFERENCE, files)
    assert ([result.metrics[key] for key in ("chrf", "bleu")], result.findings) == (pytest.approx([100, 100]), [])


@pytest.mark.parametrize(
    ("files", "severity", "line", "mention"),
    [
        (REFERENCE.partition("\n")[2], "error", None, "has 4 lines, but the reference has 5 segments"),
        ("\n" + REFERENCE, "error", None, "has 6 lines"),
        (REFERENCE.replace(LINES[2], ""), "warning", 3, "is empty"),
        (REFERENCE.replace("ä", "a\u0308"), "warning", 1, "NFC"),
        ("".join(f"{number}\t{text}\n" for number, text in enumerate(LINES, 1)), "error", 1, "start with ids"),
        ({"h.tsv": "".join(f'{number}\t"Gut."\n' for number in range(1, 6))}, "warning", 1, "use JSON Lines"),
        (REFERENCE.lower(), "warning", None, "all in lower case"),
        (REFERENCE.translate(dict.fromkeys(map(ord, '.,?"'))), "warning", None, "no punctuation"),
        (REFERENCE.replace(".", " ."), "warning", None, "tokenized"),
        ("1\n00:00:01,000 --> 00:00:02,000\nDer Zug\n", "error", 1, "This is SRT"),
        ({"a.txt": REFERENCE, "b.txt": REFERENCE}, "error", None, "one text file"),
    ],
    ids=range(11),
)
def test_a_slip_is_named(files, severity, line, mention):
    sides.assert_finding(score(REFERENCE, files), severity, line, mention)


def test_a_quotation_that_swallows_rows_draws_a_warning():
    (warning,) = score({"r.tsv": 'id\ttext\n1\t"Der Zug\n2\tfährt."\n'}, "Der Zug\n").reference_findings
    assert (warning.line, "swallows the next rows" in warning.message) == (2, True)


def test_chinese_without_its_language_draws_a_warning_for_the_organizer():
    assert "target_language" in score("今天天气很好。\n", "今天天气好。\n").reference_findings[0].message
    with pytest.raises(InvalidReference, match="cannot be cut"):
        score({"r.csv": "id,talk,text\n1,a,今天天气很好。\n"}, "今天。\n", resegment=True)


@pytest.mark.parametrize("language", ["cn", "jp", "Chinese", "!!"])
def test_what_is_no_language_code_is_refused(language):
    with pytest.raises(UsageError, match="not the code of a language"):
        score(REFERENCE, REFERENCE, target_language=language)


@pytest.mark.parametrize(
    "files",
    [
        f"{' '.join(LINES[:3])}\n{' '.join(LINES[3:])}\n",
        {"h.json": json.dumps({"b": " ".join(LINES[3:]), "a": "\n".join(LINES[:3])})},
        " ".join(LINES).replace(", ", ",\n\n"),
        " ".join(LINES),
    ],
    ids=["lines", "json", "own lines", "one line"],
)
def test_a_text_for_each_talk_is_cut_to_fit(files):
    result = score({"r.jsonl": TALKS}, files, resegment=True)
    assert (result.statistics["hypothesis"].tolist(), result.findings) == (LINES, [])


def test_chinese_is_cut_between_characters_and_keeps_its_spacing():
    assert resegment("你好吗？我用 iPhone 拍的。", ["你好。", "我是用iPhone拍的。"], by_character=True) == [
        "你好吗？",
        "我用 iPhone 拍的。",
    ]


short = st.lists(st.sampled_from(["a", "b", "c."]), max_size=5)


@given(short, st.lists(short, min_size=1, max_size=4))
def test_no_other_cut_has_fewer_word_errors(words, references):
    def errors(pieces):
        return sum(Levenshtein.distance(one, other) for one, other in zip(references, pieces, strict=True))

    pieces = [each.split() for each in resegment(" ".join(words), list(map(" ".join, references)), by_character=False)]
    cuts = combinations_with_replacement(range(len(words) + 1), len(references) - 1)
    assert [word for piece in pieces for word in piece] == words
    assert errors(pieces) == min(errors([words[a:b] for a, b in pairwise([0, *each, None])]) for each in cuts)


@pytest.mark.parametrize(("options", "column"), [({"resegment": True}, "talk"), ({"comet": "a/model"}, "source")])
def test_an_option_that_the_reference_cannot_serve_is_refused(options, column):
    with pytest.raises(InvalidReference, match=f'column "{column}"'):
        score(REFERENCE, REFERENCE, **options)


def test_comet_gets_the_text_as_it_stands_and_an_empty_one_scores_0(monkeypatch):
    asked = []
    monkeypatch.setattr(comet.child, "pin", lambda name: name)
    monkeypatch.setattr(comet.child, "run", lambda name, samples: asked.extend(samples) or [0.5] * len(samples))
    result = score({"r.jsonl": TALKS}, REFERENCE.replace(LINES[0], ""), comet="a/model")
    assert (result.metrics["comet"], result.metrics["comet_qe"]) == (0.4, None)
    assert asked[0] == {"src": "Some words.", "mt": LINES[1], "ref": LINES[1]}


@pytest.mark.parametrize(
    ("hypothesis", "references", "pieces"),
    [
        ("a x b", ["a", "b"], ["a x", "b"]),
        ("a x d", ["a b", "c d"], ["a x", "d"]),
        ("a x. y z d", ["a b", "c d"], ["a x.", "y z d"]),
        ("x y z", ["a", "b"], ["x", "y z"]),
        ("x y Über", ["a", "über b"], ["x", "y Über"]),
    ],
)
def test_cuts_that_tie_are_mweraligns(hypothesis, references, pieces):
    assert resegment(hypothesis, references, by_character=False) == pieces


@given(st.lists(st.sampled_from("abcd"), max_size=40), st.lists(short, min_size=1, max_size=9))
def test_windows_cost_no_word_error(words, references):
    def errors():
        pieces = resegment(" ".join(words), list(map(" ".join, references)), by_character=False)
        return sum(Levenshtein.distance(one, piece.split()) for one, piece in zip(references, pieces, strict=True))

    whole = errors()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resegmentation, "_WINDOW", 2)
        assert errors() == whole


@pytest.mark.parametrize(
    ("layout", "mention"),
    [
        ("talk7_{:04} {}", "start with ids"),
        ("utt{}|{}", "start with ids"),
        ("{}. {}", "start with ids"),
        ("16{0}{0} {1}", "start with ids"),
        ("ted_1.wav {1}", "start with ids"),
        ('"utt_{}","{}"', "start with ids"),
        ("[00:0{0}.000 --> 00:0{0}.900] {1}", "start with ids"),
        ("{1} (utt_{0})", "another column"),
        ("H-{}\t-0.31\t{}", "start with ids"),
        ('<seg id="{}">{}</seg>', "XML"),
    ],
)
def test_what_is_no_translation_is_refused_on_either_side(layout, mention):
    marked = "".join(layout.format(*each) + "\n" for each in enumerate(LINES))
    sides.assert_finding(score(REFERENCE, marked), "error", 1, mention)
    with pytest.raises(InvalidReference, match=mention):
        score(marked, marked)


def test_sentences_that_start_with_numbers_are_no_ids():
    text = "1990 kam sie.\n2 Tage später ging er.\n5G war neu.\nDann kam nichts.\n"
    assert score(text, text).findings == []


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stray_cr_on_both_sides_shifts_nothing(end):
    reference, submission = (REFERENCE.replace("\n", end).replace(f"{word} ", f"{word}\r") for word in ("Zug", "Das"))
    assert score(reference, submission).statistics["hypothesis"].tolist() == LINES


@pytest.mark.parametrize("last", ["", "\n"])
def test_cr_ends_lines_where_no_lf_does(last):
    assert score(REFERENCE, REFERENCE.replace("\n", "\r") + last).statistics["hypothesis"].tolist() == LINES


def test_mecab_that_is_missing_names_its_extra(monkeypatch):
    monkeypatch.setattr(task, "installed_versions", lambda *packages: {})
    with pytest.raises(UsageError, match=r"\.\[mecab\]"):
        score("船が出る。\n", "船が出る。\n", target_language="ja")


@pytest.mark.parametrize(("language", "tokenizer"), [("ja", "char"), ("ko", "char"), ("de", "13a")])
def test_a_setup_of_the_first_version_keeps_its_tokenizer_and_its_limit(language, tokenizer):
    options = Translation().restore_options({"target_language": language, "tokenizer": None}, ["target_language"], 1)
    assert (options.bleu_tokenizer, options.max_characters) == (tokenizer, 500_000)


@pytest.mark.parametrize(("language", "is_valid"), [("de", True), ("zh", False)])
def test_joined_lines_are_limited_by_what_is_aligned(language, is_valid):
    result = score({"r.jsonl": TALKS}, REFERENCE, resegment=True, target_language=language, max_characters=30)
    assert [each.code for each in result.findings] == ([] if is_valid else ["long-text"])
