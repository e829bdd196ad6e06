import re

import pytest
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.test import Client

from speechboard.accounts.addresses import holders
from speechboard.accounts.first_admin import claim_key
from speechboard.teams.models import Mail
from tests.site.admin_form import AdminForm
from tests.site.cast import change, person
from tests.site.tab import Tab


def test_password_is_reset_by_a_mailed_link(stranger, client, mailoutbox):
    client.post("/accounts/password/reset/", {"email": stranger.email})
    form = client.get(re.search(r"/accounts/password/reset/key/\S+", mailoutbox[0].body)[0])
    client.post(form.url, {"password1": "quite another one", "password2": "quite another one"})
    stranger.refresh_from_db()
    assert stranger.check_password("quite another one")


def reset_page(client, user):
    client.post("/accounts/password/reset/", {"email": user.email})
    return Tab(client, re.search(r"/accounts/password/reset/key/\S+", Mail.objects.latest("id").body)[0])


NEW_PASSWORD = dict.fromkeys(["password1", "password2"], "quite another one")


@pytest.mark.usefixtures("with_mail")
def test_reset_shuts_out_whoever_had_the_account_before(stranger, owner, visit, client):
    squatter, bystander = visit(stranger), visit(owner)
    tab = reset_page(client, stranger)
    assert "revokes its API tokens" in tab.text
    tab.press("Change password", NEW_PASSWORD | {"password2": "a slip"})
    assert squatter.get("/api/v1/phases").status_code == 200
    assert "tokens are revoked" in tab.press("Change password", NEW_PASSWORD).text
    assert [each.get("/api/v1/phases").status_code for each in (squatter, bystander)] == [401, 200]
    assert squatter.get("/accounts/tokens/").status_code == 302


@pytest.mark.usefixtures("with_mail")
@pytest.mark.parametrize("answer", ["keep", "remove"])
def test_reset_asks_about_other_addresses_that_could_reset_again(stranger, client, answer):
    EmailAddress.objects.create(user=stranger, email="other@example.org", verified=True)
    tab = reset_page(client, stranger).press("Change password", NEW_PASSWORD)
    assert "other@example.org" in tab.text and "required" in tab.text
    tab.press("Change password", NEW_PASSWORD | {"other_addresses": answer})
    assert (holders("other@example.org").exists(), signs_in(stranger.email)) == (answer == "keep", False)


def test_first_administrator_link_works_once(stranger, owner, visit):
    url = f"/accounts/claim/{claim_key()}/"
    assert visit(stranger).post("/accounts/claim/guess/").status_code == 404
    assert visit(stranger).post(url).url == "/admin/"
    assert visit(owner).post(url).status_code == 404
    stranger.refresh_from_db()
    assert stranger.is_superuser


@pytest.fixture
def with_mail(settings):
    settings.SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "optional"


def manage(client, action, email):
    return client.post("/accounts/email/", {f"action_{action}": "", "email": email}, follow=True).text


def signs_in(email):
    return Client().post("/accounts/login/", {"login": email, "password": "a long password"}).status_code == 302


@pytest.mark.usefixtures("with_mail")
def test_unconfirmed_extra_address_proves_and_blocks_nothing(stranger, visit, client):
    theirs = "real@example.org"
    manage(visit(stranger), "add", theirs)
    link = re.search(r"/accounts/confirm-email/\S+", Mail.objects.latest("id").body)[0]
    assert not signs_in(theirs)
    assert "Confirm this address first" in manage(visit(stranger), "primary", theirs)
    manage(visit(stranger), "remove", stranger.email)
    client.post("/accounts/password/reset/", {"email": theirs})
    assert "/reset/key/" not in Mail.objects.latest("id").body

    assert (
        client.post("/accounts/signup/", {"name": "Real", "email": theirs, "password1": "another password"}).url == "/"
    )
    Client().post(link)
    assert [user.name for user in holders(theirs)] == ["Real"]
    assert signs_in(stranger.email)


@pytest.mark.usefixtures("with_mail")
def test_confirmed_extra_address_signs_in_and_becomes_primary(stranger, visit):
    client = visit(stranger)
    manage(client, "add", "second@example.org")
    client.post(re.search(r"/accounts/confirm-email/\S+", Mail.objects.get().body)[0])
    assert signs_in("second@example.org")
    manage(client, "primary", "second@example.org")
    stranger.refresh_from_db()
    assert stranger.email == "second@example.org"


def test_address_of_another_account_is_not_added_confirmed_or_made_primary(stranger, owner, visit):
    client = visit(stranger)
    assert "Another account has this address" in manage(client, "add", owner.email)
    earlier = EmailAddress.objects.create(user=stranger, email=owner.email)
    assert "Another account has this address" in manage(client, "primary", owner.email)
    client.post(f"/accounts/confirm-email/{EmailConfirmationHMAC(earlier).key}/")
    assert list(holders(owner.email)) == [owner]
    assert not EmailAddress.objects.filter(email=owner.email, primary=True).exists()


def test_site_without_mail_claims_to_send_none_and_lets_an_address_be_corrected(stranger, visit):
    client = visit(stranger)
    page = manage(client, "add", "right@example.org")
    assert ("it cannot be confirmed" in page, "on its way" in page, "Send the link" in page) == (True, False, False)
    manage(client, "primary", "right@example.org")
    assert (signs_in("right@example.org"), signs_in(stranger.email)) == (True, False)


def test_name_can_be_edited(stranger, visit):
    visit(stranger).post("/accounts/profile/", {"name": "Corrected"})
    stranger.refresh_from_db()
    assert stranger.name == "Corrected"


def test_reloading_the_page_of_a_new_token_makes_no_second_one(stranger, visit):
    client = visit(stranger)
    pages = [client.post("/accounts/tokens/", {"name": "cluster"}).text for _ in range(2)]
    assert (["sb_" in page for page in pages], stranger.tokens.filter(name="cluster").count()) == ([True, False], 1)


@pytest.mark.parametrize("right", ["is_superuser", "is_active"])
def test_only_administrator_keeps_their_rights(stranger, visit, right):
    change(stranger, is_superuser=True)
    assert "only administrator" in AdminForm(stranger, stranger).save(**{right: False}).text
    deletion = visit(stranger).post(f"/admin/accounts/user/{stranger.pk}/delete/", {"post": "yes"}, follow=True)
    assert "only administrator" in deletion.text
    assert claim_key() is None

    person("second", is_superuser=True)
    assert AdminForm(stranger, stranger).save(**{right: False}).status_code == 302
