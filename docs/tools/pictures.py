"""Takes the manual's pictures from the demo: `python -m docs.tools.pictures`. It needs Chromium on PATH."""

import io
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.live.server import SPEECHBOARD, Server, outcome, upload, wait_for

PICTURES = Path(__file__).parents[1] / "pictures"
FIXTURES = Path(__file__).parents[2] / "fixtures"
MEETINGS = FIXTURES / "smartglasses/submissions/lark/meetings.stm"
# At the narrowest of these, a page has one column.
NARROW, USUAL, WIDE = ({"width": width, "height": 800} for width in (960, 1000, 1200))
SCALE = 1.5


def shot(page: Page, first: str = "body", last: str | None = None, most: int = 760) -> Image.Image:
    """The page from the top of one element to the bottom of another."""
    page.evaluate("document.fonts.ready")
    top = page.locator(first).first.evaluate("(e) => e.getBoundingClientRect().top + scrollY")
    bottom = page.locator(last or first).first.evaluate("(e) => e.getBoundingClientRect().bottom + scrollY")
    clip = {"x": 0, "y": top, "width": page.evaluate("innerWidth"), "height": min(bottom + 12 - top, most)}
    return Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")


def save(name: str, picture: Image.Image) -> None:
    """A palette makes the file a third of the size."""
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)


def open_page(browser: Browser, url: str | None = None, locale: str = "en-GB") -> Page:
    return browser.new_context(base_url=url, viewport=USUAL, device_scale_factor=SCALE, locale=locale).new_page()


def sign_in(browser: Browser, server: Server, role: str, locale: str = "en-GB") -> Page:
    page = open_page(browser, server.url, locale)
    page.goto("/accounts/login/")
    page.locator("[name=login]").fill(server.accounts[role]["email"])
    page.locator("[name=password]").fill(server.accounts[role]["password"])
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def with_two_faults(stm: str) -> str:
    """One turn gives its duration as its end, and another has its session in capitals."""
    lines = [line.split(" ") for line in stm.splitlines()]
    lines[11][4] = f"{float(lines[11][4]) - float(lines[11][3]):.2f}"
    lines[40][0] = lines[40][0].upper()
    return "\n".join(map(" ".join, lines))


def participant(browser: Browser, server: Server) -> None:
    api = server.api()
    phases = api.get("/phases").json()["items"]
    phase = next(p["id"] for p in phases if (p["track"], p["kind"], p["feedback"]) == ("meetings", "tsa-asr", "full"))
    rejected = upload(api, phase, with_two_faults(MEETINGS.read_text()).encode(), MEETINGS.name)
    outcome(api, rejected)
    for suffix, locale in ((".zh", "zh-CN"), ("", "en-GB")):
        page = sign_in(browser, server, "participant", locale)
        page.goto(f"/phases/{phase}/submit/")
        save(f"submit{suffix}", shot(page, "main", "main form:has(.drop)", most=900))
        page.set_viewport_size(NARROW)
        page.goto(f"/submissions/{rejected}/")
        save(f"findings{suffix}", findings := shot(page, "main", ".card:has(.findings)"))
        page.goto(f"/phases/{phase}/")
        save(f"board{suffix}", board := shot(page, "main", "table", most=900))

    scored = upload(api, phase, MEETINGS.read_bytes(), MEETINGS.name)
    outcome(api, scored)
    page.goto(f"/submissions/{scored}/report/0/")
    save("report", shot(page, "h2:text('Who spoke when')", "main", most=640))
    timeline = shot(page, "h2:text('Who spoke when')", "h2:text('Who spoke when') ~ :has(svg)")

    height = max(board.height, findings.height + timeline.height)
    overview = Image.new("RGB", (2 * board.width, height), board.getpixel((0, 0)))
    for picture, corner in ((findings, (0, 0)), (timeline, (0, height - timeline.height)), (board, (board.width, 0))):
        overview.paste(picture, corner)
    save("overview", overview)


def organizer(browser: Browser, server: Server) -> None:
    page = sign_in(browser, server, "organizer")
    page.set_viewport_size(WIDE)
    page.goto("/admin/")
    save("admin", shot(page, most=470))
    page.goto("/admin/challenges/challenge/1/dashboard/")
    save("dashboard", shot(page, "#content"))
    page.goto("/admin/challenges/challenge/templates/")
    save("templates", shot(page, "#content", most=520))
    page.locator("[value=asr]").check()
    page.locator("[name=title]").fill("Synthetic recognition challenge")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".phase").last).to_contain_text("needs your own reference")
    save("set-up", shot(page, "#content", most=900))


def comparison(browser: Browser, folder: Path) -> None:
    systems = sorted(FIXTURES.glob("fourtasks/submissions/*/transcripts.txt"))
    reference, report = FIXTURES / "fourtasks/references/recognition", folder / "wer.html"
    subprocess.run([*SPEECHBOARD, "compare", "asr", "--reference", reference, *systems, "--report", report], check=True)
    page = open_page(browser)
    page.goto(report.as_uri())
    save("compare", shot(page, most=1100))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        comparison(browser, Path(scratch))
        with Server("demo", Path(scratch), examples=["smartglasses"]) as server:
            api = server.api("organizer")
            scores = "/challenges/smartglasses/scores"
            wait_for(lambda: all(each["status"] == "scored" for each in api.get(scores).json()["items"]))
            organizer(browser, server)
            participant(browser, server)


if __name__ == "__main__":
    main()
