"""Release 0.1.0 decoded some clips into other samples, so what its models computed must never be found again."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from speechboard_scoring import Hooks
from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.local import events, speaker, whisper
from speechboard_scoring.inference.served import speech
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.options import S2stOptions

RELEASED = json.loads((Path(__file__).parent / "0.1.0/cache_keys.json").read_text())
CLIP = Clip(Path("clip.wav"), "0" * 64, 1.0)
PROMPTS = {f"{name}_prompt": "Listen." for name in ("caption", "summary", "emotion", "style", "nv")}
OPTIONS = S2stOptions(captioner="ears", llm="brain", **PROMPTS)
STAGES = {
    "whisper": lambda hooks: whisper.transcribe([CLIP], "en", "ears", hooks, timed=True),
    "events": lambda hooks: events.detect([CLIP], "ears", hooks),
    "speaker": lambda hooks: speaker.similarities([(CLIP, CLIP)], "ears", hooks),
    "comet": lambda hooks: comet.score([{"src": "a", "mt": "b"}], "brain", "asr_comet_qe", hooks),
    "transcription": lambda hooks: speech.transcribe([CLIP], "en", "ears", hooks),
    "caption": lambda hooks: judges.caption([CLIP], OPTIONS, hooks),
    "summary": lambda hooks: judges.summarize(["a"], OPTIONS, hooks),
    "emotion": lambda hooks: judges.judge("emotion", [("a", "b")], OPTIONS, hooks),
    "style": lambda hooks: judges.judge("style", [("a", "b")], OPTIONS, hooks),
    "nv": lambda hooks: judges.judge("nv", [("a", "b")], OPTIONS, hooks),
}


class StopAtTheCache(Hooks):
    def recall(self, keys):
        raise LookupError(keys[0])


def key_of(stage):
    with pytest.raises(LookupError) as asked:
        STAGES[stage](StopAtTheCache())
    return asked.value.args[0]


@pytest.mark.parametrize("stage", RELEASED)
def test_no_stage_asks_for_a_key_of_the_first_release(stage):
    assert key_of(stage) != RELEASED[stage]


@pytest.mark.parametrize(("change", "is_kept"), [({"title": "Listening"}, True), ({"revision": 99}, False)])
def test_a_new_title_keeps_results_and_a_new_revision_drops_them(monkeypatch, change, is_kept):
    before = key_of("whisper")
    monkeypatch.setattr(whisper, "STAGE", replace(whisper.STAGE, **change))
    assert (key_of("whisper") == before) == is_kept
