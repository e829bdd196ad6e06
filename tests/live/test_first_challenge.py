from playwright.sync_api import expect

from tests.live.server import Server, static_site
from tests.live.steps import become_administrator, drop_file, expect_status, register_team
from tests.scoring.programs import folder_of, labels, needs_bubblewrap, program


def create_challenge(page, reference):
    page.goto("/admin/challenges/challenge/add/")
    page.locator("#id_title").press_sequentially("Dyads")
    page.locator("#tracks-0").get_by_label("Title", exact=True).press_sequentially("Dialogues")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Add a task").click()
    page.locator("#id_title").press_sequentially("Transcription")
    page.locator("#id_kind").select_option("tsa-asr")
    expect(page.locator("#id_ranking_metric optgroup")).to_have_attribute("label", "tsa-asr")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Add a phase").click()
    page.locator("#id_title").press_sequentially("Development")
    page.locator("#id_daily_quota").fill("2")
    expect(page.get_by_label("Closes at: time")).to_be_editable()
    page.locator("#id_feedback").select_option("full")
    page.locator("#id_reference").set_input_files(reference)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#setups")).to_contain_text("Active")
    page.get_by_role("link", name="Outline").click()
    page.locator("#id_is_draft").uncheck()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".question")).to_contain_text("Every team sees the reference")
    page.get_by_label("Yes, I mean to do this").check()
    page.get_by_role("button", name="Save these changes").click()
    expect(page.locator(".messagelist")).to_contain_text("was changed successfully")


def open_from_a_template(page, reference):
    """Returns the number of pages that were shown, from the admin's first to the upload's."""
    shown = []
    page.on("load", lambda: shown.append(page.url))
    page.goto("/admin/")
    page.get_by_role("link", name="Start from a template").click()
    page.locator("[value=smartglasses]").check()
    page.locator("[name=title]").fill("Glasses")
    page.keyboard.press("Enter")
    page.get_by_label("Time zone").select_option("Asia/Shanghai")
    page.get_by_label("Contact address").fill("chairs@example.org")
    development, evaluation, *_, last = (page.locator(".phase").nth(place) for place in range(8))
    development.get_by_label("Drop a file here").set_input_files(reference)
    evaluation.get_by_label("Closes at: date").fill("2040-03-14")
    evaluation.get_by_role("button", name="Use these dates").click()
    expect(last.get_by_label("Closes at: time")).to_have_value("23:59:59")
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".question")).not_to_contain_text("no deadline")
    page.get_by_label("Yes, I mean to do this").check()
    page.get_by_role("button", name="Save and publish").click()
    expect(page.locator("#phases tbody tr").first.locator(".badge.open")).to_be_visible()
    page.get_by_role("link", name="Submit a baseline").first.click()
    expect(page.get_by_role("button", name="Submit for scoring")).to_be_visible()
    return len(shown)


def retype_dates(page):
    """A deadline keeps its time while its month is typed, is never saved half typed, and is copied as it looks."""
    page.goto("/admin/challenges/challenge/2/set-up/")
    first, last = page.locator(".phase").nth(1), page.locator(".phase").last
    first.get_by_label("Closes at: time").fill("12:00:00")
    first.get_by_label("Closes at: date").press_sequentially("05")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist")).to_contain_text("saved")
    expect(first.get_by_label("Closes at: date")).to_have_value("2040-05-14")
    expect(first.get_by_label("Closes at: time")).to_have_value("12:00:00")

    page.get_by_label("Time zone").select_option("AoE")
    first.get_by_role("button", name="Use these dates").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    for row in (first, last):
        expect(row.get_by_label("Closes at: date")).to_have_value("2040-05-14")
        expect(row.get_by_label("Closes at: time")).to_have_value("12:00:00")

    first.get_by_label("Closes at: date").press("Backspace")
    assert not page.evaluate("document.querySelector('form.set-up').checkValidity()")


def read_from_another_site(page, server, folder):
    """Returns the teams that a script there gets from the API, after checking which pages it can frame."""
    frames = "".join(f'<iframe src="{server.url}/phases/1/{end}"></iframe>' for end in ("embed", ""))
    folder_of(folder, {"index.html": frames})
    with static_site(folder) as other:
        page.goto(other.url)
        assert ["Testers" in frame.content() for frame in page.main_frame.child_frames] == [True, False]
        script = "async (url) => (await (await fetch(url)).json()).items.map((row) => row.team)"
        return page.evaluate(script, f"{server.url}/api/v1/phases/1/leaderboard")


def test_from_an_empty_site_to_a_row_on_the_board(tmp_path, new_page, dyads, redis_server):
    with Server("serve", tmp_path, "--model-workers=0") as server:
        assert "RQ, on a private" in server.log
        admin = new_page(server)
        become_administrator(admin, server)
        create_challenge(admin, dyads / "ref.stm")

        page = new_page(server)
        register_team(page, "dyads", "Testers")
        page.get_by_role("button", name="Create the team").click()
        page.get_by_role("link", name="Submit", exact=True).click()
        with page.expect_download() as example:
            page.get_by_role("link", name="Download an example").click()
        assert "session_199" in example.value.path().read_text()

        drop_file(page, "broken.stm", "session_000 1 a 0 1 ok\nsession_000 1 a 5 4 late\n")
        page.get_by_role("button", name="Submit for scoring").click()
        expect_status(page, "Rejected")
        expect(page.locator(".findings")).to_contain_text("broken.stm, line 2")

        page.get_by_role("link", name="Upload another file").click()
        expect(page.locator("aside")).to_contain_text("2 of 2 left today")
        page.locator("input[type=file]").set_input_files(dyads / "hyp.stm")
        page.get_by_label("System name").fill("Cascade")
        page.get_by_role("button", name="Submit for scoring").click()
        expect_status(page, "Scored")

        page.get_by_role("link", name="See the leaderboard").click()
        row = page.get_by_role("row").filter(has_text="Testers")
        for text in ("Cascade", "25.94", "24.99", "10.25"):
            expect(row).to_contain_text(text)

        assert read_from_another_site(page.context.new_page(), server, tmp_path / "other") == ["Testers"]
        assert open_from_a_template(admin, dyads / "ref.stm") <= 6
        retype_dates(admin)


@needs_bubblewrap
def test_from_a_script_and_a_key_to_a_row_on_the_board(tmp_path, new_site, new_page):
    files = folder_of(tmp_path / "disk", program() | {"key.txt": labels(), "answers.txt": labels(wrong=6)})
    with Server("serve", new_site(), "--model-workers=0") as server:
        page = new_page(server)
        become_administrator(page, server)
        page.goto("/admin/challenges/challenge/templates/")
        page.locator("[value=program]").check()
        page.locator("[name=title]").fill("Calls")
        page.locator("[name=slug]").fill("calls")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Format, options and more").first.click()
        for role, name in {"reference": "key.txt", "program": "score.py", "example": "answers.txt"}.items():
            page.locator(f"#id_{role}").set_input_files(files / name)
        page.locator("#id_option_metrics").fill("- {key: accuracy}")
        page.get_by_role("button", name="Save", exact=True).click()

        # The three files outlast a fault in the form.
        expect(page.locator(".errorlist")).to_contain_text("better")
        page.locator("#id_option_metrics").fill("- {key: accuracy, better: higher, percent: true, mean: right}")
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("button", name="Approve the program").click()
        expect(page.locator("#setups")).to_contain_text("accuracy 75.00%")

        page.get_by_role("link", name="Dashboard").click()
        page.get_by_role("link", name="Submit a baseline").first.click()
        drop_file(page, "answers.txt", labels(wrong=3))
        page.get_by_role("button", name="Submit for scoring").click()
        expect_status(page, "Scored")
        page.get_by_role("link", name="See the leaderboard").click()
        expect(page.get_by_role("row").filter(has_text="Organizers")).to_contain_text("87.50")
