"""Which columns the pipeline makes, and what goes to which stage. The stages themselves have their own tests."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.local import aligner, events
from speechboard_scoring.inference.local.aligner import AlignedWord
from speechboard_scoring.inference.local.events import Event
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.words import Word, evenly_timed, with_aligned_tags, with_tags
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.options import MODEL_ROLES, S2stOptions
from speechboard_scoring.tasks.s2st.pipeline import model_columns
from speechboard_scoring.tasks.s2st.provenance import signature_parts
from speechboard_scoring.tasks.s2st.untranslated import is_source_language, repeats_source
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Languages, Utterance

CLIP = Clip(Path("clip.wav"), "0" * 64, 4.0)
UTTERANCE = Utterance("u", "你好", "[Laughter] 你好 [Cough]", "Hello", "glad", "news", "a caption", CLIP)
BARE = Utterance("bare", None, None, None, None, None, None, None)
MISSING = Hypothesis("", None)
EVERY_MODEL = {role: f"{role}-model" for role in MODEL_ROLES}
COMETS = ["comet", "comet_qe", "xcomet", "xcomet_qe"]


def columns_of(utterances, hypotheses, **options):
    parsed = S2stOptions(source_language="zh", target_language="en", **options)
    return model_columns(utterances, hypotheses, Languages("zh", "en"), parsed, Hooks())


@pytest.fixture
def asked(monkeypatch):
    """Canned stages, and what the judges and COMET were asked."""
    calls = {}

    def judge(kind, pairs, *_):
        calls[kind] = [pair[:2] for pair in pairs]
        return [judges.Verdict(4.0, f"{kind} kept")] * len(pairs)

    def score(samples, model, metric, _):
        calls[metric] = (model, samples)
        return [0.5] * len(samples)

    monkeypatch.setattr(speech, "transcribe", lambda clips, *_, **__: ["One two six ten"] * len(clips))
    monkeypatch.setattr(speech, "caption", lambda clips, *_: ["a bright voice"] * len(clips))
    monkeypatch.setattr(judges, "summarize", lambda texts, *_: [judges.Summary("happy", "interview")] * len(texts))
    monkeypatch.setattr(judges, "judge", judge)
    monkeypatch.setattr(events, "detect", lambda clips, *_: [[Event(1.5, "[Cough]")]] * len(clips))
    monkeypatch.setattr(comet, "score", score)
    return calls


@pytest.mark.parametrize(
    ("split", "judged"), [({}, ["emotion", "style"]), ({"split": "event", "captioner": None}, ["nv"])]
)
def test_a_missing_row_gets_the_worst_values_and_a_bare_reference_none(split, judged):
    columns = columns_of([UTTERANCE, BARE], [MISSING] * 2, **EVERY_MODEL | split)
    zeros = [*COMETS, *(f"asr_{name}" for name in COMETS), "event_f1", "speaker_similarity"]
    assert {name: cells for name, cells in columns.items() if cells != [None, None]} == {
        "untranslated": [0, 0],
        "asr_text": ["", ""],
        **{name: [0, None] for name in zeros},
        **{name: [1, None] for name in judged},
    }


def test_listing_the_task_and_scoring_no_answers_import_no_heavy_library():
    program = f"""
import sys
from speechboard_scoring.tasks.s2st import S2st, pipeline as p
options = p.S2stOptions(target_language="en", **{EVERY_MODEL})
S2st().metrics(options), S2st().signature(options)
assert not {{"torch", "sacrebleu", "opencc"}} & set(sys.modules)
utterance = p.Utterance(*"abcdefg", p.Clip("clip.wav", "0", 1))
columns = p.model_columns([utterance], [p.Hypothesis("", None)], p.Languages("zh", "en"), options, p.Hooks())
assert columns["comet"] == [0]
assert not {{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_metric_without_its_model_or_its_reference_field_has_no_column():
    assert columns_of([UTTERANCE], [Hypothesis("hi", CLIP)]) == {}
    assert list(columns_of([BARE], [MISSING], **EVERY_MODEL)) == ["untranslated", "asr_text"]
    assert list(columns_of([replace(UTTERANCE, translation=None)], [MISSING], xcomet="x")) == ["xcomet_qe"]


def test_clips_alone_are_scored_by_what_is_heard(asked):
    columns = columns_of([UTTERANCE], [Hypothesis(None, CLIP)], asr="a", asr_backend="server", comet="c", comet_qe="q")
    assert columns == {"untranslated": [0], "asr_text": ["One two six ten"], "asr_comet": [0.5], "asr_comet_qe": [0.5]}
    assert asked == {
        "asr_comet": ("c", [{"src": "你好", "ref": "hello", "mt": "one two six ten"}]),
        "asr_comet_qe": ("q", [{"src": "你好", "mt": "one two six ten"}]),
    }


def test_judges_get_what_was_heard_and_never_the_submitted_text(asked):
    hypotheses = [MISSING, Hypothesis("Emotion: glad", CLIP), Hypothesis("", CLIP)]
    columns = columns_of([UTTERANCE, UTTERANCE, replace(UTTERANCE, style=None)], hypotheses, captioner="c", llm="l")
    assert asked == {"emotion": [("glad", "happy")] * 2, "style": [("news", "interview")]}
    assert (columns["emotion"], columns["style"]) == ([1, 4, 4], [1, 4, None])
    assert columns["style_reason"] == [None, "style kept", None]
    assert columns["heard_caption"] == [None, "a bright voice", "a bright voice"]


def test_events_are_placed_among_a_servers_words_by_even_spacing(asked):
    models = {"asr": "a", "asr_backend": "server", "events": "e", "llm": "l"}
    columns = columns_of([UTTERANCE], [Hypothesis("[Laughter]", CLIP)], split="event", **models)
    assert asked == {"nv": [("[Laughter] 你好 [Cough]", "One two [Cough] six ten")]}
    assert columns["nv"] == [4]


@pytest.mark.parametrize(
    ("reference", "found", "f1"),
    [
        ("a", [], 1),
        ("a", ["[Sigh]"], 0),
        ("[Sigh]", [], 0),
        ("[inhale] a [Sigh]", ["[Sigh]"], 1),
        ("[excited] a", [], 1),
        ("[Sigh] a [Sigh] [Pant]", ["[Sigh]", "[Cough]"], 0.4),
    ],
)
def test_event_f1_compares_multisets(monkeypatch, reference, found, f1):
    monkeypatch.setattr(events, "detect", lambda *_: [[Event(0, tag) for tag in found]])
    columns = columns_of([replace(UTTERANCE, text_with_events=reference)], [Hypothesis("", CLIP)], events="e")
    assert columns == {"event_f1": [f1]}


def test_a_tag_follows_the_last_word_that_had_begun():
    words = [Word("你", 1), Word("好，", 2), Word(" [Cough]", 3)]
    found = [Event(9, "[Burp]"), Event(0.5, "[Sigh]"), Event(2, "[Pant]"), Event(1.9, "[Laughter]")]
    assert with_tags(words, found) == "[Sigh] 你 [Laughter] 好， [Pant] (Cough) [Burp]"
    assert with_tags([], found[:1]) == "[Burp]"


@given(st.text("ab 你好，.\n"))
def test_words_keep_the_whole_text_in_order(text):
    words = evenly_timed(text, 5).words
    assert "".join(word.text for word in words) == text.rstrip()
    assert [word.start for word in words] == sorted({word.start for word in words})


def test_whatever_can_move_a_score_changes_the_signature():
    changes = [{}, {"asr_backend": "server"}, {"emotion_prompt": "Compare them."}]
    changes += [
        {"precision": "float32"},
        {"asr_backend": "qwen3"},
        {"nv_schema": False},
        {"style_sampling": {"top_k": 5}},
    ]
    changes += [{"summary_template": "Sum up {caption}"}]
    changes += [{role: "other"} for role in MODEL_ROLES]
    signatures = {str(signature_parts(S2stOptions(**EVERY_MODEL | change))) for change in changes}
    assert len(signatures) == len(changes)
    assert all(signature.count("not STEB's") == 2 for signature in signatures)
    assert signature_parts(S2stOptions()) == {}


@pytest.mark.parametrize(
    ("probabilities", "source", "is_untranslated"),
    [
        ({"es": 0.95, "en": 0.01}, None, True),
        ({"es": 0.95}, "spa", True),
        ({"es": 0.25, "la": 0.2, "en": 0.03}, "es", True),
        ({"es": 0.7, "en": 0.12}, "es", True),
        ({"de": 0.95, "es": 0.01}, "es", False),
        ({"es": 0.6, "en": 0.3}, "es", False),
        ({"es": 0.09, "la": 0.09, "en": 0.01}, None, False),
        ({}, None, False),
    ],
)
def test_only_a_clip_that_is_clearly_in_the_source_language_is_untranslated(probabilities, source, is_untranslated):
    assert is_source_language(probabilities, source, "en-GB") == is_untranslated


@pytest.mark.parametrize(
    ("transcript", "is_untranslated"),
    [
        ("Barack Obama visito Nueva York ayer", True),
        ("Barack Obama visited New York yesterday.", False),
        ("Barack Obama", False),
        ("", False),
    ],
)
def test_names_that_both_languages_share_do_not_make_a_clip_untranslated(transcript, is_untranslated):
    texts = {"text": "Barack Obama visitó Nueva York ayer.", "translation": "Yesterday Barack Obama went to New York."}
    assert repeats_source(transcript, replace(UTTERANCE, **texts), Languages("es", "en")) == is_untranslated


def test_aligner_places_tags_among_a_servers_words(asked, monkeypatch):
    words = [
        AlignedWord(text, start, start + 0.1) for text, start in (("One", 0), ("two", 0.2), ("six", 0.4), ("ten", 3))
    ]
    monkeypatch.setattr(aligner, "align", lambda clips, *_, **__: [words] * len(clips))
    models = {"asr": "a", "asr_backend": "server", "aligner": "f", "events": "e"}
    assert columns_of([UTTERANCE], [Hypothesis("", CLIP)], **models)["heard_with_events"] == ["One two six[Cough] ten"]


@given(st.text("ab'- 好，[", max_size=12), st.lists(st.floats(0, 9), max_size=3))
def test_aligned_tags_lose_no_text_and_no_tag(text, onsets):
    words = [(word, place) for place, word in enumerate(re.findall("[ab']+|好", text.replace("-", "")))]
    tagged = with_aligned_tags(text, words, [(onset, "[Sigh]") for onset in onsets])
    assert (tagged.replace("[Sigh]", ""), tagged.count("[Sigh]")) == (text.replace("[", "("), len(onsets))
