"""What the tests of served stages share: options, fixtures and a judge to ask."""

import os
import re
import socket
import threading
from contextlib import ExitStack
from functools import partial

import httpx
import numpy as np
import pytest
import soundfile

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.served import pool
from speechboard_scoring.tasks.s2st.judges import (
    judge,
)
from speechboard_scoring.tasks.s2st.options import S2stOptions
from tests.scoring.fake_model_server import FakeServer, Reply, scores

OPTIONS = S2stOptions(asr="Qwen/Qwen3-ASR-1.7B", asr_backend="server", captioner="ears", llm="brain")
KEY = "sk-not-a-real-key"
PAIR = ("A hidden reference.", "Calm.")
TIMES_OUT = Reply(status=599)  # `configure` turns it into a timeout, so that no test waits for one.


class Memory(Hooks):
    def __init__(self):
        self.entries, self.threads = {}, set()

    def progress(self, stage, done, total):
        self.threads.add(threading.current_thread())

    def recall(self, keys):
        return {key: self.entries[key] for key in keys if key in self.entries}

    def remember(self, entries):
        self.threads.add(threading.current_thread())
        self.entries |= entries


@pytest.fixture(autouse=True)
def configure(monkeypatch):
    for name in list(os.environ):
        if re.match("SPEECHBOARD_(ASR|CAPTIONER|LLM)_", name):
            monkeypatch.delenv(name)
    monkeypatch.setattr(pool, "FIRST_BACKOFF", 0.001)

    def time_out(response):
        if response.status_code == TIMES_OUT.status:
            raise httpx.ReadTimeout("timed out")

    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, event_hooks={"response": [time_out]}))

    def set_variables(role="LLM", **values):
        for name, value in values.items():
            monkeypatch.setenv(f"SPEECHBOARD_{role}_{name}", str(value))

    return set_variables


@pytest.fixture
def serve(configure):
    """Each call adds a server to the role."""
    urls = []
    with ExitStack() as stack:

        def start(*replies, role="LLM", **settings):
            server = stack.enter_context(FakeServer(*replies))
            urls.append(server.url)
            configure(role, URLS=",".join(urls), API_KEY=KEY, **settings)
            return server

        yield start


@pytest.fixture
def dead_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"


@pytest.fixture
def clip(tmp_path):
    soundfile.write(tmp_path / "stereo.flac", np.full((44_100, 2), 0.25), 44_100)
    return Clip(tmp_path / "stereo.flac", "0" * 64, 1.0)


def emotion(pairs=(PAIR,), hooks=None, options=OPTIONS):
    return judge("emotion", pairs, options, hooks or Hooks())


def numbered(count):
    return [(PAIR[0], str(number)) for number in range(count)]


def echo(request):
    return scores(int(request.data["hypothesis"]) % 5 + 1, delay=0.01)
