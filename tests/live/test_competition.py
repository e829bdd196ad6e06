"""A whole competition in the browser, as the organizer and two teams."""

import re
import shutil
import subprocess

from playwright.sync_api import expect

from tests.live.server import SPEECHBOARD, Server, environment
from tests.live.steps import become_administrator, drop_file, expect_status, register_team

REFERENCE = "open 1 A 0 4 one two three four\nhidden 1 A 0 4 five six seven eight\n"


def make_bundle(folder):
    subprocess.run([*SPEECHBOARD, "init", folder], env=environment(), check=True)
    text = (folder / "challenge.yaml").read_text()
    for old, new in (
        ("private_share: 0.5", "private_groups: [hidden]\n            takes_late: true"),
        ("requires_description: false", "requires_description: true"),
        ("# closes_at: 2030", "closes_at: 2099"),
    ):
        text = text.replace(old, new)
    (folder / "challenge.yaml").write_text(text)
    (folder / "references/test.stm").write_text(REFERENCE.replace("eight", "ate"))
    return shutil.make_archive(folder, "zip", folder)


def send(page, system, text):
    page.goto("/phases/2/submit/")
    drop_file(page, "hyp.stm", text)
    page.get_by_label("System name").fill(system)
    page.get_by_role("button", name="Submit for scoring").click()
    expect_status(page, "Scored")


def expect_ranking(page, *patterns):
    page.goto("/phases/2/")
    rows = page.get_by_role("region", name="Leaderboard", exact=True).locator("tbody tr")
    expect(rows).to_have_text([re.compile(pattern, re.DOTALL) for pattern in patterns])


def test_from_the_call_for_participation_to_the_final_results(tmp_path, new_site, new_page, redis_server):
    with Server("serve", new_site(), "--model-workers=0") as server:
        admin, visitor = new_page(server), new_page(server, timezone_id="Asia/Shanghai")
        admin.on("dialog", lambda dialog: dialog.accept())
        become_administrator(admin, server)
        admin.get_by_role("link", name="Import a bundle").click()
        admin.get_by_label("Bundle").set_input_files(make_bundle(tmp_path / "cup"))
        admin.get_by_role("button", name="Import").click()
        expect(admin.get_by_text("This is a draft")).to_be_visible()
        dashboard = admin.url
        assert visitor.goto("/challenges/cup/").status == 404
        admin.get_by_role("link", name="Edit the challenge").click()
        admin.get_by_label("Draft").uncheck()
        admin.get_by_role("button", name="Save", exact=True).click()
        expect(admin.locator(".question")).to_contain_text("Terms: the template's text is still there")
        admin.get_by_label("Yes, I mean to do this").check()
        admin.get_by_role("button", name="Save these changes").click()

        owls, larks = new_page(server), new_page(server)
        for page, name in ((owls, "Owls"), (larks, "Larks")):
            register_team(page, "cup", name)
            page.get_by_label("Affiliation").fill("A synthetic lab")
            page.get_by_label("I accept the terms").check()
            page.get_by_role("button", name="Create the team").click()
            expect(page.get_by_text("waiting for the organizers")).to_be_visible()
            expect(page.get_by_role("link", name="Data", exact=True)).to_have_count(0)

        admin.goto(dashboard)
        admin.get_by_role("link", name="Review them").click()
        admin.locator("#action-toggle").check()
        admin.locator("[name=action]").select_option("approve")
        admin.get_by_role("button", name="Go").click()
        expect(admin.get_by_text("2 team(s) approved")).to_be_visible()
        owls.reload()
        owls.get_by_role("link", name="Data", exact=True).click()
        expect(owls.get_by_text("Describe your data here")).to_be_visible()

        send(admin, "Silence", "open 1 A 0 4\n")
        send(owls, "Overfitted", REFERENCE.replace("five six", "x y"))
        send(larks, "Hasty", REFERENCE.replace("one", "x").replace("five six seven", "x y z"))
        send(larks, "Careful", REFERENCE.replace("one two", "x y"))
        larks.get_by_role("button", name="Make primary").click()
        expect(larks.get_by_text("This one counts")).to_be_visible()
        expect_ranking(visitor, r"1.*Owls.*\b0\.00", r"2.*Larks.*Careful.*50\.00", r"–.*Baseline.*100\.00")
        expect(visitor.locator("[data-deadline]")).to_contain_text("23:59 AoE (UTC−12) · 15 Mar, 19:59 your time in")

        admin.goto("/admin/challenges/phase/2/change/")
        admin.locator("#id_reference").set_input_files(
            {"name": "fixed.stm", "mimeType": "text/plain", "buffer": REFERENCE.encode()}
        )
        admin.get_by_role("button", name="Save", exact=True).click()
        admin.get_by_role("link", name="Preview and switch").click()
        expect(admin.get_by_role("row", name=re.compile("^Larks"))).to_contain_text(re.compile(r"25\.00\s+0\.00"))
        admin.get_by_role("button", name="Switch the board").click()

        for page in (owls, larks):
            page.goto("/challenges/cup/team/")
            page.get_by_label("PDF").set_input_files(
                {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7"}
            )
            page.get_by_role("button", name="Upload the description").click()
            expect(page.get_by_role("link", name="a.pdf")).to_be_visible()

        admin.goto(dashboard)
        admin.get_by_role("row", name="Evaluation").get_by_role("button", name="Certify").click()
        admin.get_by_role("button", name="Reveal now").click()
        expect(admin.get_by_text("are public and final")).to_be_visible()
        send(owls, "Afterthought", REFERENCE)
        expect_ranking(visitor, r"1.*Larks.*\b0\.00", r"2.*Owls.*50\.00", r"–.*Baseline")
        expect(visitor.get_by_role("region", name="Late submissions")).to_contain_text("Afterthought")
        with admin.expect_download() as scores:
            admin.get_by_role("link", name="scores.csv").click()
        assert "Hasty" in scores.value.path().read_text()
