"""The way to a real OpenID Connect provider and back, under the content security policy that Chromium enforces."""

import json

import pytest
from playwright.sync_api import expect
from pytest_django.live_server_helper import LiveServer

from tests.oidc_provider import NAME, running_provider
from tests.site.cast import make_challenge, member, person

CLAIMS = {"sub": "1815", "name": "Ada", "email": "ada@example.org", "email_verified": True}


@pytest.fixture
def site(transactional_db, settings, tmp_path):
    """It runs in a thread, at `localhost`, so for the browser the provider at 127.0.0.1 is another site."""
    captain = member("owner", make_challenge("cup", person("organizer")))
    server = LiveServer("localhost")
    server.invitation = f"/join/{captain.memberships.get().team.invitation}/"
    try:
        with running_provider(tmp_path, server.url) as settings.OIDC:
            yield server
    finally:
        server.stop()


def test_an_invited_person_cancels_once_then_signs_up_and_joins(site, new_page):
    page = new_page(site)
    page.goto(site.invitation)
    page.get_by_role("link", name="Sign in").first.click()
    page.get_by_role("button", name=f"Continue with {NAME}").click()
    page.locator("[name=claims]").fill(json.dumps(CLAIMS))
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("was cancelled")).to_be_visible()

    page.get_by_role("button", name=f"Continue with {NAME}").click()
    page.get_by_role("button", name="Authorize").click()
    expect(page.get_by_label("Email")).to_have_value(CLAIMS["email"])
    page.get_by_role("button", name="Sign up").click()
    expect(page).to_have_url(site.url + site.invitation)
    page.get_by_role("button", name="Join").click()
    expect(page).to_have_url(f"{site.url}/challenges/cup/team/")
