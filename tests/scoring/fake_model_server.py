"""A stand-in for a model server, on loopback: for audio chat, faults and a fixed latency.

As a program, it prints its URL and judges after a delay, until its input closes or ten minutes have passed.
"""

import json
import select
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Request:
    path: str
    headers: object
    content: bytes
    received: float

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def data(self):
        """What a judge is asked about."""
        return json.loads(self.json["messages"][-1]["content"])


def says(content, finish_reason="stop", delay=0):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Reply({"object": "chat.completion", "choices": [choice]}, delay=delay)


def scores(score, **how):
    fields = {"reference_label": "calm", "hypothesis_label": "calm", "reason": f"Worth {score}.", "score": score}
    return says(json.dumps(fields), **how)


def lists(name, root, program="vllm"):
    return Reply({"data": [{"id": name, "root": root, "owned_by": program}]})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send(self.server.listing)

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        self.send(self.server.answer(Request(self.path, self.headers, content, time.monotonic())))

    def send(self, reply):
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class FakeServer(ThreadingHTTPServer):
    """Gives the replies in turn, and then the last one again. A reply can be a function of the request."""

    request_queue_size = 512
    listing = Reply(status=404)

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests = replies, []
        self.open = self.most_open = 0
        self._lock, self._closing = threading.Lock(), threading.Event()

    def answer(self, request):
        with self._lock:
            reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
            self.requests.append(request)
            self.open += 1
            self.most_open = max(self.most_open, self.open)
        reply = reply(request) if callable(reply) else reply
        self._closing.wait(reply.delay)
        with self._lock:
            self.open -= 1
        return reply

    def handle_error(self, *details):
        if not isinstance(sys.exception(), ConnectionError):  # a client that gave up
            super().handle_error(*details)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self.shutdown()
        self.server_close()


if __name__ == "__main__":
    with FakeServer(scores(4, delay=float(sys.argv[1]))) as server:
        print(server.url, flush=True)
        select.select([sys.stdin], [], [], 600)
        print(len(server.requests), server.most_open)
