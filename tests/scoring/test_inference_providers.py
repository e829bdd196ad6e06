"""What differs between servers: their rates, the weights that they name, their sampling and their refusals."""

import itertools
from dataclasses import replace

import pytest

from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.inference.served import connection, faults, pool
from speechboard_scoring.tasks.s2st import S2st
from speechboard_scoring.tasks.s2st.judges import (
    caption,
)
from tests.scoring import served_cast
from tests.scoring.fake_model_server import Reply, lists, says, scores
from tests.scoring.served_cast import OPTIONS, emotion, numbered

# Pytest finds fixtures by their names in the module.
clip, configure, dead_url, serve = served_cast.clip, served_cast.configure, served_cast.dead_url, served_cast.serve


def too_fast(delay):
    """Gemini's answer to a request beyond its rate."""
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return Reply([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}}], 429)


@pytest.mark.parametrize(("delay", "seconds"), [("45s", 45), ("0.5s", 0.5), ("75s", 75), ("soon", 0)])
def test_a_delay_in_the_body_is_obeyed(serve, monkeypatch, delay, seconds):
    waits = []
    monkeypatch.setattr(pool.Pool, "slow_down", lambda *arguments: not waits.append(arguments[-1]))
    serve(too_fast(delay), scores(4))
    assert (emotion()[0].score, waits) == (4, [seconds])


def test_a_run_outlasts_any_number_of_rate_limits_and_slows_down(serve, monkeypatch):
    monkeypatch.setattr(pool, "MAX_BACKOFF", 0.002)
    turns, open_when_limited = itertools.count(), []

    def reply(request):
        if next(turns) >= 60:
            return scores(4)
        open_when_limited.append(server.open)
        return replace(too_fast("0s"), delay=0.005)

    server = serve(reply)
    assert [verdict.score for verdict in emotion(numbered(16))] == [4] * 16
    assert open_when_limited[-5:] == [1] * 5


def test_a_provider_that_takes_nothing_for_minutes_is_given_up_on(serve, monkeypatch):
    monkeypatch.setattr(faults, "MAX_WAIT", 0.05)
    serve(too_fast("0.01s"))
    with pytest.raises(ModelUnavailable, match="Check its quota"):
        emotion(numbered(4))


@pytest.mark.parametrize(
    ("listing", "pinned"),
    [
        (lists("brain", "/srv/models/Qwen3-8B/"), "brain@served:Qwen3-8B"),
        (lists("model.gguf", None, "llamacpp"), "brain@served:model.gguf"),
        (lists("brain", None, "openai"), "brain"),
        (lists("another", "org/another"), "brain"),
        (Reply("<html>"), "brain"),
        (Reply(status=403), "brain"),
    ],
)
def test_a_name_is_pinned_to_what_its_server_says_of_it(serve, listing, pinned):
    serve().listing = listing
    assert connection.pin("llm", "brain") == connection.pin("llm", pinned) == pinned


@pytest.mark.parametrize("root", ["Qwen/Qwen3-4B", None])
def test_only_servers_with_the_pinned_weights_are_asked(serve, root):
    options = OPTIONS.model_copy(update={"llm": "brain@served:Qwen3-8B"})
    other = serve(scores(1))
    other.listing = lists("brain", root)
    with pytest.raises(ModelMissing, match="other weights"):
        emotion(options=options)
    same = serve(scores(4))
    same.listing = lists("brain", "Qwen/Qwen3-8B")
    assert [verdict.score for verdict in emotion(numbered(4), options=options)] == [4] * 4
    assert (other.requests, {request.json["model"] for request in same.requests}) == ([], {"brain"})


VLLM_NEUTRAL = dict.fromkeys(("top_k", "min_p", "presence_penalty", "frequency_penalty"), 0) | {"repetition_penalty": 1}


@pytest.mark.parametrize(
    ("program", "options", "sent"),
    [
        ("vllm", {}, {"temperature": 0.7, "top_p": 1} | VLLM_NEUTRAL),
        ("vllm", {"emotion_sampling": {"top_k": 5}}, {"temperature": 0.7, "top_p": 1} | VLLM_NEUTRAL | {"top_k": 5}),
        ("openai", {}, {"temperature": 0.7, "top_p": 1}),
        ("vllm", {"unset_sampling": "server"}, {"temperature": 0.7}),
        ("vllm", {"preset": "steb"}, {}),
    ],
)
def test_no_sampling_is_left_to_the_server_unless_that_is_asked_for(serve, program, options, sent):
    server = serve(scores(4))
    server.listing = lists("brain", None, program)
    emotion(options=S2st().parse_options({"llm": "brain", "captioner": "ears"} | options))
    request = server.requests[0].json
    assert {
        key: request[key] for key in request.keys() - {"model", "messages", "seed", "max_tokens", "response_format"}
    } == sent


def test_a_server_whose_listing_is_down_gets_no_request_with_its_own_sampling(serve):
    server = serve(scores(4))
    server.listing = Reply(status=500)
    with pytest.raises(ModelUnavailable, match="HTTP 500"):
        emotion()
    assert server.requests == []


def test_a_server_that_refuses_everything_fails_no_clip_beside_one_that_works(serve, clip):
    serve(Reply(status=400), role="CAPTIONER")
    serve(says("A calm voice."), role="CAPTIONER")
    with pytest.raises(ModelUnavailable, match="refused a request"):
        caption([clip], OPTIONS, Hooks())


def test_a_refusal_of_more_tokens_fails_no_clip(serve, clip):
    cut_off = [says("So so so", "length"), Reply(status=400)]
    serve(*cut_off, says("A calm voice."), *cut_off, role="CAPTIONER")
    with pytest.raises(ModelUnavailable, match="refused a request"):
        caption([clip], OPTIONS, Hooks())
