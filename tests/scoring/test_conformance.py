"""Every task, put through the tests that the authors of plug-ins get."""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest

from speechboard_scoring.conformance import TaskConformance
from speechboard_scoring.inference.recognizers import Recognizer
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.tasks.slu import Slu
from speechboard_scoring.tasks.slu.task import SluInputs
from tests.scoring.programs import BUILT_IN
from tests.scoring.s2st_files import noise, write_clip

TEXTS = "the train leaves at eight today", "we meet by the river tomorrow"


class TestAsr(TaskConformance):
    task = "asr"

    def reference_line(self, item, answer):
        return f"{item} {TEXTS[answer]}"

    submission_line = reference_line


class TestClassification(TaskConformance):
    task = "classification"

    def reference_line(self, item, answer):
        return f"{item},{('sad', 'glad')[answer]}"

    submission_line = reference_line


class TestDetection(TaskConformance):
    task = "detection"

    def reference_line(self, item, answer):
        return f"{item},{answer}"

    submission_line = reference_line


class TestRegression(TaskConformance):
    task, missing_is_error = "regression", True
    reference_header = submission_header = "id,arousal,valence"

    def reference_line(self, item, answer):
        return f"{item},{answer},{2 - answer / 2}"

    submission_line = reference_line


class TestDiarization(TaskConformance):
    task, repeats_add_up = "diarization", True

    def reference_line(self, item, answer):
        return f"SPEAKER {item} 1 {10 * answer} 4 <NA> <NA> A <NA> <NA>"

    submission_line = reference_line


class TestS2st(TaskConformance):
    task, ranking_metric = "s2st", "bleu"
    reference_name, submission_name = "reference.jsonl", "submission.jsonl"
    usual_warnings = 1  # that there is no audio

    def reference_line(self, item, answer):
        return json.dumps({"id": item, "text": "你好", "translation": {"en": TEXTS[answer]}})

    def submission_line(self, item, answer):
        return json.dumps({"id": item, "hyp_text": TEXTS[answer]})


class OfClips:
    """The tests write lines, and these tasks take a folder of clips. An id that comes twice is in two folders."""

    def _submission(self, folder, answers):
        folder = Path(mkdtemp(dir=folder))
        for place, (item, answer) in enumerate(answers):
            write_clip(folder / str(place) / f"{item}.wav", self.clip(answer))
        return folder

    def clip(self, answer):
        return noise(0.5, seed=answer)


class TestEnhancement(OfClips, TaskConformance):
    task = "enhancement"

    def _reference(self, folder, key):
        """The tests put the attributes beside it, and then take all of its parent."""
        return self._submission(mkdtemp(dir=folder), key)


class TestTts(OfClips, TaskConformance):
    """A stand-in hears which of two clips it is. The texts are given to teams, so they are the same for any key."""

    task, options = "tts", {"asr": "stand-in", "asr_backend": "server", "level": "as-sent"}

    @pytest.fixture(autouse=True)
    def _recognizer(self, monkeypatch):
        def transcribe(self, clips, language, hooks, **_):
            return [Transcript(TEXTS[int(clip.samples()[0] < 0)], []) for clip in clips]

        assert self.clip(0)[0] > 0 > self.clip(1)[0]
        monkeypatch.setattr(Recognizer, "transcribe", transcribe)
        monkeypatch.setattr(Recognizer, "pin", lambda recognizer: recognizer.model)

    def clip(self, answer):
        return noise(0.5) * (-1) ** answer

    def reference_line(self, item, answer):
        return f"{item}|{TEXTS[self.ids.index(item) % 2]}"


class TestSlu(TaskConformance):
    task = "slu"

    def reference_line(self, item, answer):
        return f"{item},{'AB'[answer]}"

    submission_line = reference_line


class TestStance(TaskConformance):
    task = "stance"
    reference_name = submission_name = "S0.csv"
    reference_header = "prompt_id_unique,a_id,b_id,category_a,category_b"
    submission_header = "prompt_id_unique,a_id,b_id,avg_score_a,avg_score_b"

    def reference_line(self, item, answer):
        return f"{item},a,b," + ("Warmth,Coldness", "Coldness,Warmth")[answer]

    def submission_line(self, item, answer):
        return f"{item},a,b," + ("2,-2", "-2,2")[answer]


class TestTranslation(TaskConformance):
    task = "translation"
    reference_header = submission_header = "id,text"

    def reference_line(self, item, answer):
        return f"{item},{TEXTS[answer]}"

    submission_line = reference_line


class TestTsaAsr(TaskConformance):
    task, repeats_add_up = "tsa-asr", True

    def reference_line(self, item, answer):
        return f"{item} 1 A 0 3 {TEXTS[answer]}"

    submission_line = reference_line


class TestVerification(TaskConformance):
    task = "verification"

    def reference_line(self, item, answer):
        return f"{answer} {item}/enrol.wav test.wav"

    submission_line = reference_line


def test_every_task_is_put_through_them():
    assert {each.task for each in TaskConformance.__subclasses__()} >= set(BUILT_IN)


def test_inputs_that_hold_the_answers_are_caught(tmp_path, monkeypatch):
    def inputs(self, reference):
        return SluInputs(questions=[each.question.model_copy(update={"question": each.answer}) for each in reference])

    monkeypatch.setattr(Slu, "inputs", inputs)
    with pytest.raises(AssertionError, match="hold answers"):
        TestSlu().test_the_check_is_blind_to_the_answers(tmp_path)


def test_a_scorer_that_leaves_out_missing_items_is_caught(tmp_path, monkeypatch):
    score = Slu.score
    monkeypatch.setattr(Slu, "score", lambda *arguments: score(*arguments).dropna(subset="choice"))
    with pytest.raises(AssertionError, match="keep its row"):
        TestSlu().test_a_missing_item_is_warned_of_and_gains_nothing(tmp_path)
