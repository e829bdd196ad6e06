"""The served stages against vLLM itself, on a CPU. `make test-vllm` runs these, as each server starts for minutes.

The models are small or random, so they show the protocol and the refusals, and nothing of a judge's quality.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from speechboard_scoring.audio.sample import SAMPLE_CLIP
from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.inference.served import connection
from speechboard_scoring.inference.served.chat import Chat, Sampling
from speechboard_scoring.inference.served.speech import transcribe
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.tasks.s2st.judges import caption, judge, summarize
from speechboard_scoring.tasks.s2st.options import S2stOptions
from tests.scoring.model_clips import WHISPER, clip_of, read_aloud, spanish, tone
from tests.scoring.real_servers import KEY, serving
from tests.scoring.stance_files import command, make_clips, read_manifest, read_table, write_manifest
from tests.scoring.test_s2st_recognizers import score

PYTHON = Path(__file__).parents[2] / ".venv/vllm/bin/python"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
VERDICT = '{"choice": "P", "probability": 0.9, "evidence": ["warm", "slow"]}'
OPTIONS = S2stOptions(llm="brain", captioner="ears")


def serving_vllm(role, folder, model, *flags):
    variables = ["VLLM_CPU_KVCACHE_SPACE=1", "VLLM_NO_USAGE_STATS=1", "VLLM_HOST_IP=127.0.0.1", "GLOO_SOCKET_IFNAME=lo"]
    usual = ["--enforce-eager", "--dtype", "float32", "--max-num-seqs", "4", "--api-key", KEY]
    program = [PYTHON, "-m", "vllm.entrypoints.cli.main", "serve", model]
    return serving(role, folder, "env", *variables, *program, *usual, *flags, seconds=900)


@pytest.fixture
def judging(tmp_path, monkeypatch):
    """Runs `stance judge` on the server of another role, and comes with its clips."""
    monkeypatch.chdir(tmp_path)
    clips = make_clips(tmp_path / "clips")

    def run(role, *flags):
        for setting in ("URLS", "API_KEY"):
            monkeypatch.setenv(f"SPEECHBOARD_JUDGE_{setting}", os.environ[f"SPEECHBOARD_{role}_{setting}"])
        return command("judge", "--clips", clips, "--name", "it", *flags)

    return run, clips


class TestRecognizer:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def server(cls, tmp_path_factory):
        with serving_vllm("ASR", tmp_path_factory.mktemp("vllm"), WHISPER):
            yield

    def test_human_speech_is_scored_under_a_signature_with_the_weights(self, tmp_path):
        result = score(tmp_path, *zip(*read_aloud(), strict=True), asr_backend="server")
        assert (result.metrics["asr_bleu"] > 60, result.findings) == (True, [])
        assert f"|asr:{WHISPER}@served:whisper-tiny|" in result.signature

    def test_without_a_language_it_writes_the_one_that_it_hears(self, tmp_path):
        [text] = transcribe([clip_of(tmp_path, spanish("agent-incorrect"))], None, WHISPER, Hooks(), neutral=True)
        assert "favor" in text.lower()

    def test_the_shortest_clip_and_one_of_over_30_s_are_taken(self, tmp_path):
        sentences = [samples for samples, _ in read_aloud()] * 2
        clips = [clip_of(tmp_path, tone(0.002)), clip_of(tmp_path, *sentences)]
        short, long = transcribe(clips, "en", WHISPER, Hooks(), neutral=True)
        assert (short is not None, long.count("leisure")) == (True, 2)

    def test_an_unknown_language_is_no_fault_of_a_clip(self):
        with pytest.raises(ModelUnavailable, match="refused a request"):
            transcribe([SAMPLE_CLIP], "xx", WHISPER, Hooks())


class TestLanguageModel:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def server(cls, tmp_path_factory):
        flags = ["--served-model-name", "brain", "--max-model-len", "2048"]
        own_sampling = ["--override-generation-config", '{"top_k": 1}']
        with serving_vllm("LLM", tmp_path_factory.mktemp("vllm"), SMOLLM, *flags, *own_sampling):
            yield

    def test_a_caption_is_summarized(self):
        [summary] = summarize(["A woman reads the news in a calm, serious voice."], OPTIONS, Hooks())
        assert summary.emotion and summary.style

    @pytest.mark.parametrize("kind", ["emotion", "style", "nv"])
    def test_each_judge_gives_a_verdict(self, kind):
        [verdict] = judge(kind, [("The speaker is calm.", "The speaker is glad.")], OPTIONS, Hooks())
        assert 1 <= verdict.score <= 5 and verdict.reason

    @pytest.mark.parametrize("is_neutral", [True, False])
    def test_the_servers_own_sampling_counts_only_if_it_is_left_to_it(self, is_neutral):
        chat = Chat("brain", "", Sampling(temperature=1, max_tokens=8), is_neutral=is_neutral)

        def work(link, _):
            return chat.ask_once(link, [{"role": "user", "content": "Tell a story."}])

        replies = run_served_stage(Hooks(), Stage("asking", 1, "Asking"), "llm", None, range(6), str, work)
        assert (len(set(replies)) > 1) == is_neutral

    def test_the_name_is_pinned_to_the_weights_behind_it(self):
        assert connection.pin("llm", "brain") == "brain@served:SmolLM2-135M-Instruct"
        with pytest.raises(ModelMissing, match="other weights"):
            connection.pin("llm", "brain@served:Qwen3-8B")

    @pytest.mark.parametrize(
        ("change", "message"), [({"llm": "brian"}, 'no model "brian"'), ({"nv_prompt": "Judge. " * 3000}, "refused a")]
    )
    def test_a_wrong_name_or_a_prompt_beyond_the_context_gives_no_score(self, change, message):
        with pytest.raises(ModelUnavailable, match=message):
            judge("nv", [("[Sigh] Oh.", "Oh.")], OPTIONS.model_copy(update=change), Hooks())

    def test_a_wrong_key_gives_no_score(self, monkeypatch):
        monkeypatch.setenv("SPEECHBOARD_LLM_API_KEY", "another-key")
        with pytest.raises(ModelUnavailable, match="refused the API key"):
            judge("style", [("News.", "News.")], OPTIONS, Hooks())

    def test_audio_for_a_model_that_cannot_hear_is_no_fault_of_a_clip(self, judging, tmp_path):
        run, _ = judging
        assert run("LLM", "--model", "brain", "--dimension=S0") == 3
        assert not list(tmp_path.glob("runs/it/*"))

    def test_a_transcript_beyond_the_context_fails_alone(self, judging, tmp_path):
        run, clips = judging
        first, second, *_ = read_manifest(clips)
        write_manifest(clips, [first | {"transcript": "well " * 3000}, second])
        assert run("LLM", "--model", "brain", "--transcripts", "--dimension=S0") == 0
        notes = json.loads(read_table(next(tmp_path.glob("runs/it/S0/*/scores.csv")))[0]["fail_note_a"])
        assert [note["item_index"] for note in notes if "refuses" in note["error"]] == [0, 0]


class TestAudioInAChat:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def server(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("vllm")
        subprocess.run([PYTHON, "-I", Path(__file__).with_name("make_tiny_listener.py"), folder, VERDICT], check=True)
        flags = ["--served-model-name", "ears", "--max-model-len", "2560", "--limit-mm-per-prompt", '{"audio": 1}']
        with serving_vllm("CAPTIONER", folder, folder, *flags):
            yield

    def test_clips_of_any_length_are_captioned(self, tmp_path):
        clips = [clip_of(tmp_path, tone(seconds)) for seconds in (0.002, 3, 45)]
        assert caption(clips, OPTIONS, Hooks()) == [VERDICT] * 3

    def test_the_audio_fills_the_context_and_a_context_too_small_for_it_costs_no_score(self, tmp_path):
        options = OPTIONS.model_copy(update={"caption_prompt": "x" * 2200, "caption_sampling": Sampling(max_tokens=8)})
        assert caption([clip_of(tmp_path, tone(1))], options, Hooks()) == [VERDICT]
        with pytest.raises(ModelUnavailable, match="refused a request"):
            caption([clip_of(tmp_path, tone(29))], options, Hooks())

    def test_two_recordings_are_refused_by_a_server_that_takes_one_and_are_judged_when_joined(self, judging, tmp_path):
        run, _ = judging
        assert run("CAPTIONER", "--model", "ears", "--dimension=S7") == 3
        assert run("CAPTIONER", "--model", "ears", "--join-audio") == 0
        rows = [row for path in tmp_path.glob("runs/it/*/*/scores.csv") for row in read_table(path)]
        assert {row["avg_score_a"] or row["avg_score_b"] for row in rows} == {"2.0"}
