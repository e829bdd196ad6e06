import hashlib
import io
import random
import socket
import time
from contextlib import ExitStack

import pytest
from tusclient.client import TusClient

from tests.live.server import Server, open_phase, outcome, wait_for
from tests.live.steps import expect_status


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(
        "demo",
        tmp_path_factory.mktemp("site"),
        "--model-workers=0",
        examples=["smartglasses"],
        SPEECHBOARD_WEB_PROCESSES="1",
    ) as running:
        yield running


def begin_request(server, method, url, length, content_type, *headers):
    """A connection that has sent a request's head, and will take its time with the body."""
    connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))
    token = server.accounts["participant"]["token"]
    lines = [f"{method} {url.removeprefix(server.url)} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}"]
    lines += [f"Content-Length: {length}", f"Content-Type: {content_type}", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def test_tuspy_resumes_after_a_dropped_connection(server):
    api, content = server.api(), random.Random(1).randbytes(6 << 20)
    client = TusClient(f"{server.url}/api/v1/uploads", headers={"Authorization": api.headers["Authorization"]})
    metadata = {"phase": str(open_phase(api, "slu")), "filename": "noise.bin"}
    first = client.uploader(file_stream=io.BytesIO(content), chunk_size=1 << 20, metadata=metadata)
    first.upload(stop_at=1 << 20)

    tus = "Tus-Resumable: 1.0.0", f"Upload-Offset: {1 << 20}"
    with begin_request(server, "PATCH", first.url, 5 << 20, "application/offset+octet-stream", *tus) as dropped:
        dropped.sendall(content[1 << 20 : 3 << 20])
    wait_for(lambda: first.get_offset() == 3 << 20, 20)

    client.uploader(file_stream=io.BytesIO(content), chunk_size=1 << 20, url=first.url).upload()
    receipt = outcome(api, api.get(first.url).headers["Speechboard-Submission"])
    assert receipt["sha256"] == hashlib.sha256(content).hexdigest()


def test_slow_uploaders_do_not_starve_pages(server):
    api = server.api()
    url = f"{server.url}/api/v1/phases/{open_phase(api, 'slu')}/submissions"
    with ExitStack() as stack:
        for _ in range(140):
            slow = stack.enter_context(begin_request(server, "POST", url, 1 << 20, "multipart/form-data; boundary=x"))
            slow.sendall(b"--x\r\n")
        wait_for(lambda: api.post(url, files={"other": b"x"}).status_code == 503, 30)
        for _ in range(12):  # for longer than gunicorn would wait for the refused ones
            assert api.get(f"{server.url}/").status_code == 200
            time.sleep(0.6)
    wait_for(lambda: api.post(url, files={"other": b"x"}).status_code == 422, 30)


def test_browser_resumes_after_a_dropped_connection(server, new_page):
    page, account = new_page(server), server.accounts["participant"]
    page.goto(f"/phases/{open_phase(server.api(), 'slu')}/submit/")
    page.get_by_label("Email").fill(account["email"])
    page.get_by_label("Password").fill(account["password"])
    page.get_by_role("button", name="Sign In").click()
    dropped = []

    def drop_once(route):
        if route.request.method == "PATCH" and not dropped:
            dropped.append(route.abort())
        else:
            route.continue_()

    page.route("**/api/v1/uploads/*", drop_once)
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": b"dlg_cafe_01_q1,A"}
    )
    page.get_by_role("button", name="Check only").click()
    expect_status(page, "Checked")
    assert dropped
