import hashlib
import io
import os
import random
import socket
import time
import zipfile
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect
from tusclient.client import TusClient

from speechboard_scoring.messages.sizes import format_size
from tests.live.server import Server, open_phase, outcome, upload, wait_for
from tests.live.steps import expect_status


@pytest.fixture(scope="module")
def server(new_site):
    with Server(
        "demo",
        new_site(),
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


def test_upload_that_is_stored_compressed_is_downloaded_as_it_came(server):
    """Only a real server streams the file itself, which the test client leaves to Django."""
    api, account, content = server.api(), server.accounts["participant"], b"the same line again\n" * 100_000
    before = set(server.folder.glob("files/submissions/*.zst"))
    number = upload(api, open_phase(api, "slu"), content, "lines.txt")
    assert set(server.folder.glob("files/submissions/*.zst")) > before
    with httpx.Client(base_url=server.url, trust_env=False, timeout=30) as pages:
        token = pages.get("/accounts/login/").cookies["csrftoken"]
        fields = {"login": account["email"], "password": account["password"], "csrfmiddlewaretoken": token}
        pages.post("/accounts/login/", data=fields)
        assert pages.get(f"/submissions/{number}/file").content == content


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


def upload_page(server, new_page, role="participant"):
    page, account = new_page(server), server.accounts[role]
    page.goto(f"/phases/{open_phase(server.api(), 'slu')}/submit/")
    page.get_by_label("Email").fill(account["email"])
    page.get_by_label("Password").fill(account["password"])
    page.get_by_role("button", name="Sign In").click()
    page.wait_for_url("**/submit/")
    return page


def check_a_file(page, padding=9 << 20):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "dlg_cafe_01_q1,A")
        archive.writestr(".padding", bytes(padding))
    chosen = {"name": "a.zip", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.locator(".drop input").set_input_files(chosen)
    page.get_by_role("button", name="Check only").click()
    expect_status(page, "Checked")


def test_browser_resumes_after_a_dropped_connection(server, new_page):
    page, dropped = upload_page(server, new_page), []

    def drop_once(route):
        if route.request.method == "PATCH" and not dropped:
            dropped.append(route.abort())
        else:
            route.continue_()

    page.route("**/api/v1/uploads/*", drop_once)
    check_a_file(page)
    assert dropped


def test_browser_sends_a_file_along_if_it_is_small_or_the_upload_could_not_begin(server, new_page):
    page, requests = upload_page(server, new_page), []
    url, piece = page.url, "application/offset+octet-stream"

    def refuse_once(route):
        requests.append((route.request.method, route.request.headers.get("content-type")))
        route.continue_() if requests[1:] else route.fulfill(status=503)

    page.route("**/api/v1/uploads**", refuse_once)
    check_a_file(page)
    page.goto(url)
    check_a_file(page, padding=0)
    assert requests == [("POST", None), ("POST", piece), ("POST", piece)]


def held_request(page, pattern, act):
    """Does what sends a request, which then stays on its way."""
    page.route(pattern, lambda route: None, times=1)
    with page.expect_request(pattern) as sent:
        act()
    return sent.value


def let_arrive(api, request, content):
    names = ("tus-resumable", "upload-length", "upload-metadata", "content-type")
    return api.post("/uploads", content=content, headers={name: request.headers[name] for name in names})


def test_cancel_works_at_every_stage_or_says_that_it_is_too_late(server, new_page, tmp_path):
    admin, api, path = upload_page(server, new_page, "organizer"), server.api(), tmp_path / "challenge.yaml"
    path.write_text(
        "{slug: smartglasses, title: T, questions: [{slug: c, title: Card, asked_of: submission, kind: file}]}"
    )
    admin.goto("/admin/")
    admin.get_by_role("link", name="Import a bundle").click()
    admin.get_by_label("Bundle").set_input_files(path)
    admin.get_by_role("button", name="Import").click()
    admin.wait_for_url("**/dashboard/")
    page = upload_page(server, new_page)
    cancel, check = (page.get_by_role("button", name=name) for name in ("Cancel", "Check only"))
    page.locator(".drop input").set_input_files(path)
    page.get_by_label("Card").set_input_files(path)

    for stage in ("**/attach", "**/api/v1/uploads"):
        request = held_request(page, stage, check.click)
        cancel.click()
        expect(page.locator("#upload-problem")).to_contain_text("Nothing was submitted")
    assert let_arrive(api, request, path.read_bytes()).status_code == 400

    arrived = let_arrive(api, held_request(page, "**/api/v1/uploads", check.click), path.read_bytes())
    cancel.click()
    page.wait_for_url(f"**/submissions/{arrived.headers['Speechboard-Submission']}/")
    expect(page.get_by_text("too late to cancel")).to_be_visible()


def test_page_tells_of_a_changed_file_of_the_earlier_one_and_of_a_sign_in_that_ended(server, new_page, tmp_path):
    page, path = upload_page(server, new_page), tmp_path / "answers.csv"
    chooser, check = page.locator(".drop input"), page.get_by_role("button", name="Check only")

    def save(year):
        path.write_text("dlg_cafe_01_q1,A")
        os.utime(path, (year * 365 * 86400,) * 2)

    save(1)
    chooser.set_input_files(path)
    save(2)
    check.click()
    expect(page.locator(".errorlist")).to_contain_text("answers.csv was changed")

    chooser.set_input_files(path)
    page.route("**/api/v1/uploads", lambda route: (save(3), route.abort()), times=1)
    check.click()
    expect(page.locator("#upload-problem")).to_contain_text("answers.csv was changed")

    chooser.set_input_files(path)
    check.click()
    page.wait_for_url("**/submissions/*/")
    page.go_back()
    expect(page.locator(".drop")).to_contain_text("answers.csv 16 B")
    sizes = [0, 1023, 1280, (1 << 20) - 1, 20 << 20, 3 * 10**9, 1 << 51]
    assert page.evaluate("sizes => sizes.map(size)", sizes) == list(map(format_size, sizes))

    page.context.clear_cookies()
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(page.locator("#stopped")).to_contain_text("You are signed out")
    expect(page.locator("aside")).to_contain_text("left today")


def test_uploads_are_taken_while_more_pages_are_asked_for_than_there_are_threads(server):
    api, form = server.api(), "application/x-www-form-urlencoded"
    url = f"/phases/{open_phase(api, 'slu')}/submissions"
    with ExitStack() as stack:
        for _ in range(450):
            stack.enter_context(begin_request(server, "POST", "/accounts/login/", 100, form))
        wait_for(lambda: api.get(f"{server.url}/").status_code == 503, 30)
        assert api.post(url, files={"file": b"id,answer"}, data={"check_only": "true"}).status_code == 202
    wait_for(lambda: api.get(f"{server.url}/").status_code == 200, 30)
