"""Real servers, on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psutil

SPEECHBOARD = [sys.executable, "-m", "speechboard"]
EXAMPLES = ("alignment", "fourtasks", "labels", "listening", "smartglasses", "stancebench", "steb")


def wait_for(probe, seconds=120):
    """Asks less often as time passes, since each request takes a core from the work that is awaited."""
    start = time.monotonic()
    while not (result := probe()):
        waited = time.monotonic() - start
        assert waited < seconds, f"still waiting after {seconds} s"
        time.sleep(0.05 + min(waited / 20, 0.5))
    return result


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SPEECHBOARD_", "DJANGO_"))}
    return inherited | {"MODELS": "0"} | variables


class Server:
    def __init__(self, command, folder, *flags, examples=EXAMPLES, **variables):
        """A demo loads only `examples`, since each takes seconds. So does each worker."""
        self.folder, self._log = folder / "data", folder / "server.log"
        for other in set(EXAMPLES) - set(examples):
            self.folder.mkdir(exist_ok=True)
            (self.folder / f"loaded-{other}").touch()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*SPEECHBOARD, command, "--port", "0", "--data-dir", self.folder, "--workers=1", *flags],
                env=environment(**variables),
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        try:
            wait_for(lambda: "Ctrl-C" in self.log or self.process.poll() is not None, 300)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.stop()
            raise
        self.url = re.search(r"running at (\S+)\.", self.log)[1]
        return self

    def __exit__(self, kind, *_):
        self.stop()
        if kind:
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def accounts(self):
        return json.loads((self.folder / "demo.json").read_text())

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def api(self, role="participant"):
        headers = {"Authorization": f"Bearer {self.accounts[role]['token']}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=30, trust_env=False)

    def add_phase(self, kind, reference, **fields):
        """One more phase in a challenge of the demo, imported as an operator would."""
        bundle = self.folder.parent / "bundle"
        bundle.mkdir()
        shutil.copy(reference, bundle)
        named = {"slug": "added", "title": "Added"}
        task = named | {"kind": kind, "phases": [named | {"reference": reference.name, "feedback": "full"} | fields]}
        manifest = {"slug": "smartglasses", "title": "Smart glasses", "tracks": [named | {"tasks": [task]}]}
        (bundle / "challenge.yaml").write_text(json.dumps(manifest))
        command = [*SPEECHBOARD, "import", bundle, "--data-dir", self.folder]
        subprocess.run(command, env=environment(), check=True, stdout=subprocess.DEVNULL)
        api = self.api()
        return wait_for(
            lambda: [p["id"] for p in api.get("/phases").json()["items"] if p["task"] == "added" and p["open"]]
        )[0]

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)


@contextmanager
def static_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}/"
        try:
            yield server
        finally:
            server.shutdown()


def open_phase(api, kind):
    phases = api.get("/phases").json()["items"]
    return next(p["id"] for p in phases if (p["kind"], p["open"], p["feedback"]) == (kind, True, "full"))


def upload(api, phase, content, name):
    response = api.post(f"/phases/{phase}/submissions", files={"file": (name, content)})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def upload_example(api, kind="slu"):
    phase = open_phase(api, kind)
    example = api.get(f"/phases/{phase}/example")
    return upload(api, phase, example.content, example.headers["Content-Disposition"].split('"')[1])


def outcome(api, submission, seconds=120):
    wait_for(lambda: api.get(f"/submissions/{submission}").json()["finished"], seconds)
    return api.get(f"/submissions/{submission}").json()
