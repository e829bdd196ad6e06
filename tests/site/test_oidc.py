"""Signing in through a real OpenID Connect provider. tests/live/test_sign_in.py does so in Chromium."""

import json
import os
import socket
from urllib.parse import urlsplit

import httpx
import lxml.html
import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.contrib.auth import get_user
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from pydantic import SecretStr

from speechboard.accounts.models import User
from speechboard.config.environment import read_oidc
from speechboard.legal.models import LegalPage
from speechboard.operations import doctor
from speechboard.operations.diagnosis import Check, run_checks
from speechboard.teams.models import Mail
from speechboard.teams.moderation import password_reset_path
from speechboard.teams.registration import create_team
from tests.oidc_provider import NAME, SECRET, running_provider
from tests.site.cast import change, person
from tests.site.test_chinese_pages import faults_of, in_chinese

ADA = {"sub": "1815", "name": "Ada", "email": "Ada@example.org", "email_verified": True}
UNVERIFIED = ADA | {"email_verified": False}
PASSWORDS = {"password1": "another long one", "password2": "another long one"}
LOGIN, SIGNUP, CONNECTION = "/accounts/oidc/login/", "/accounts/oidc/signup/", "/accounts/oidc/"


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with running_provider(tmp_path_factory.mktemp("provider"), "http://testserver") as oidc:
        yield oidc


@pytest.fixture
def site(provider, settings):
    """Switches the provider on. Call it to change a variable."""

    def configure(**changes):
        settings.OIDC = provider.model_copy(update=changes)

    configure()
    return configure


@pytest.fixture
def nowhere():
    """An issuer whose port is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/o"


def at_provider(leaving, claims, allow=True):
    """Signs in there and answers its question. Returns the address to which it sends the browser back."""
    # The provider speaks no TLS, and loading the certificates takes long.
    with httpx.Client(verify=False, trust_env=False) as browser:
        form = browser.get(leaving["Refresh"].partition("url=")[2], follow_redirects=True)
        question = browser.post(form.url, data={"claims": json.dumps(claims)}, follow_redirects=True)
        fields = dict(lxml.html.fromstring(question.text).forms[0].form_values())
        answer = browser.post(question.url, data=fields | ({"allow": "yes"} if allow else {}))
    return "{0.path}?{0.query}".format(urlsplit(answer.headers["Location"]))


def sign_in(client, claims, allow=True, **form):
    return client.get(at_provider(client.post(LOGIN, form), claims, allow), follow=True)


def sign_up(client, claims, **form):
    assert place(sign_in(client, claims)) == SIGNUP
    client.post(SIGNUP, {"name": "Ada"} | form)
    return get_user(client)


def connect(client, claims):
    return client.get(at_provider(client.post(CONNECTION, {"connect": ""}), claims), follow=True)


def opened_by(claims):
    sign_in(client := Client(), claims)
    return get_user(client) if get_user(client).is_authenticated else None


def place(page):
    return page.redirect_chain[-1][0]


def local_ada(verified, **fields):
    user = person("ada", **fields)
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)
    return user


def confirmed():
    return set(EmailAddress.objects.filter(verified=True).values_list("user__email", "email"))


def test_a_site_without_a_provider_shows_no_trace_of_one(stranger, visit):
    pages = [
        visit().get("/accounts/login/"),
        visit().get("/accounts/signup/"),
        visit(stranger).get("/accounts/tokens/"),
    ]
    assert [(page.status_code, "oidc" in page.text) for page in pages] == [(200, False)] * 3
    for url in (LOGIN, SIGNUP, CONNECTION, "/accounts/oidc/callback/"):
        assert visit(stranger).post(url).status_code == 404


def test_someone_new_signs_up_and_lands_on_their_invitation(site, client, owner):
    invitation = f"/join/{owner.memberships.get().team.invitation}/"
    LegalPage.objects.create(kind="privacy", body="Little")
    form = sign_in(client, ADA, next=invitation)
    assert '<a class="nowrap" href="/privacy/">' in form.text.partition("<footer")[0]
    assert form.context["form"].initial == {"name": "Ada", "email": "ada@example.org"}
    assert not User.objects.filter(email="ada@example.org").exists()
    assert client.post(SIGNUP, {"name": "Ada L.", "email": "dean@example.org"}).url == invitation
    user = get_user(client)
    assert (user.name, user.email, user.has_usable_password()) == ("Ada L.", "ada@example.org", False)
    assert place(sign_in(Client(), ADA, next=invitation)) == invitation
    assert opened_by(ADA | {"email": "married@example.org"}) == user


def test_next_cannot_lead_to_another_site(site, client):
    local_ada(verified=True)
    assert place(sign_in(client, ADA, next="https://elsewhere.example.org/")) == "/"


def test_only_a_form_of_the_site_starts_a_sign_in(site, client):
    assert client.get(LOGIN).status_code == 405
    assert Client(enforce_csrf_checks=True).post(LOGIN).status_code == 403


def test_no_token_is_kept(site, client):
    sign_in(client, ADA)
    pending = client.session["socialaccount_sociallogin"]
    assert "token" not in pending and "id_token" not in pending["state"]
    client.post(SIGNUP, {"name": "Ada"})
    assert "token" not in json.dumps(dict(client.session)) and not SocialToken.objects.exists()
    assert SocialAccount.objects.get().extra_data == {"email": ADA["email"]}


@pytest.mark.parametrize("here", [True, False])
@pytest.mark.parametrize("there", [True, False, "false", None])
def test_an_address_joins_accounts_only_if_both_sides_have_confirmed_it(site, client, here, there):
    user, joins = local_ada(verified=here), here and there is True
    page = sign_in(client, ADA | {"email_verified": there}, next="/accounts/tokens/")
    assert (get_user(client) == user, SocialAccount.objects.count(), User.objects.count()) == (joins, joins, 1)
    assert bool(confirmed()) == here and User.objects.get().check_password("a long password")
    if not joins:
        assert place(page) == "/accounts/login/?next=%2Faccounts%2Ftokens%2F"
        assert f"Then connect {NAME} under Account" in page.text


def test_an_unconfirmed_extra_address_neither_joins_nor_blocks(site, client, stranger):
    EmailAddress.objects.create(user=stranger, email="ada@example.org")
    assert sign_up(client, ADA) != stranger
    assert confirmed() == {("ada@example.org", "ada@example.org")}


def test_an_address_that_was_given_to_someone_else_does_not_open_its_old_account(site, client):
    sign_up(client, ADA)
    assert opened_by(ADA | {"sub": "successor"}) is None


@pytest.mark.parametrize(("claims", "status"), [(ADA, "approved"), (UNVERIFIED, "pending")])
def test_only_a_verified_address_admits_a_team_by_its_domain(site, client, challenge, claims, status):
    change(challenge, registration="domain", email_domains="example.org")
    assert create_team(sign_up(client, claims), challenge, "Engines").status == status


@pytest.mark.parametrize(("claims", "recipients"), [(ADA, []), (UNVERIFIED, ["ada@example.org"])])
def test_a_site_with_mail_asks_to_confirm_what_the_provider_has_not(site, client, settings, claims, recipients):
    settings.SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "optional"
    assert sign_up(client, claims).is_authenticated
    assert [mail.recipient for mail in Mail.objects.all()] == recipients


def test_someone_whose_provider_names_no_address_types_one(site, client, stranger):
    nameless = {"sub": "7", "email_verified": True}
    assert not sign_up(client, nameless, email=stranger.email).is_authenticated
    assert sign_up(client, nameless, email="typed@example.org").email == "typed@example.org"
    assert not confirmed()


def test_a_sign_up_left_open_makes_no_second_account(site, client):
    sign_in(client, {"sub": "7"})
    sign_up(Client(), {"sub": "7"}, email="first@example.org")
    assert "account already" in client.post(SIGNUP, {"name": "Ada", "email": "second@example.org"}).text
    assert User.objects.count() == 1


def test_an_inactive_account_stays_shut(site, client):
    user = local_ada(verified=True, is_active=False)
    assert "may not sign in" in sign_in(client, ADA).text and not SocialAccount.objects.exists()
    change(user, is_active=True)
    assert opened_by(ADA) == user
    change(user, is_active=False)
    assert "may not sign in" in sign_in(client, ADA).text and "_auth_user_id" not in client.session


def test_the_same_sub_from_another_issuer_opens_nothing(site, provider, client):
    user = sign_up(client, ADA)
    site(issuer=provider.issuer.replace("127.0.0.1", "localhost"))
    assert place(sign_in(Client(), ADA | {"email": "other@example.org"})) == SIGNUP
    assert opened_by(UNVERIFIED) is None
    assert opened_by(ADA | {"sub": "new"}) == user  # Both sides have confirmed the address.


def test_connecting_from_the_account_confirms_its_address_and_can_be_undone(site, visit):
    client = visit(user := person("ada"))
    assert f"You can now sign in with {NAME}" in connect(client, ADA).text
    assert opened_by(ADA) == user and confirmed() == {(user.email, user.email)}
    assert "connected to another identity" in connect(client, ADA | {"sub": "second"}).text
    assert "is disconnected" in client.post(CONNECTION, {"disconnect": ""}, follow=True).text
    assert not SocialAccount.objects.exists()


def test_connecting_takes_neither_the_identity_nor_the_address_of_another_account(site, stranger, visit):
    ada = sign_up(Client(), UNVERIFIED)
    assert "connected to another account" in connect(visit(stranger), UNVERIFIED).text
    EmailAddress.objects.create(user=stranger, email=ada.email)
    connect(visit(stranger), ADA | {"sub": "own"})
    assert (opened_by(UNVERIFIED), opened_by(ADA | {"sub": "own"}), confirmed()) == (ada, stranger, set())


def test_a_new_address_becomes_primary_once_the_provider_has_confirmed_it(site, client):
    user, new = sign_up(client, ADA), {"email": "new@example.org"}
    client.post("/accounts/email/", new | {"action_add": ""})
    assert "only a confirmed one" in client.post("/accounts/email/", new | {"action_primary": ""}, follow=True).text
    assert opened_by(ADA | new) == user
    client.post("/accounts/email/", new | {"action_primary": ""})
    assert User.objects.get().email == new["email"]


def test_a_password_reset_shuts_out_whoever_took_the_address(site, client):
    user = sign_up(client, UNVERIFIED)
    owner = Client()
    owner.post(owner.get(password_reset_path(user)).url, PASSWORDS)
    assert get_user(owner) == user and not get_user(client).is_authenticated
    assert opened_by(UNVERIFIED) is None


def test_someone_without_a_password_makes_a_token_and_sets_a_password(site, client):
    user = sign_up(client, ADA)
    token = client.post("/accounts/tokens/", {"name": "lab"}).context["secret"]
    assert Client().get("/api/v1/phases", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert "Set a password first" in client.post(CONNECTION, {"disconnect": ""}, follow=True).text
    client.post(client.get("/accounts/password/change/").url, PASSWORDS)
    (other := Client()).post("/accounts/login/", {"login": user.email, "password": PASSWORDS["password1"]})
    assert get_user(other) == opened_by(ADA) == user


def test_someone_without_a_password_deletes_their_account(site, client):
    sign_up(client, ADA)
    assert "not this account" in client.post("/accounts/delete/", {"email": "bob@example.org"}).text
    client.post("/accounts/delete/", {"email": ADA["email"]})
    assert not User.objects.exists() and not SocialAccount.objects.exists()


def test_an_address_does_not_delete_an_account_that_has_a_password(stranger, visit):
    visit(stranger).post("/accounts/delete/", {"email": stranger.email})
    assert User.objects.filter(pk=stranger.pk).exists()


def test_a_cancelled_sign_in_is_explained_and_keeps_its_destination(site, client):
    page = sign_in(client, ADA, allow=False, next="/join/abc/")
    assert "was cancelled" in page.text and place(page) == "/accounts/login/?next=%2Fjoin%2Fabc%2F"


def test_a_callback_works_once_and_only_in_its_own_browser(site, client):
    user = local_ada(verified=True)
    callback, other = at_provider(client.post(LOGIN), ADA), Client()
    assert "another browser" in other.get(callback, follow=True).text and not get_user(other).is_authenticated
    client.get(callback)
    assert get_user(client) == user
    assert "Start it again" in client.get(callback, follow=True).text


def test_an_id_token_with_another_nonce_opens_nothing(site, client, caplog):
    local_ada(verified=True)
    leaving = client.post(LOGIN)
    leaving["Refresh"] = leaving["Refresh"].replace("nonce=", "nonce=other")
    client.get(at_provider(leaving, ADA))
    assert not get_user(client).is_authenticated and "nonce" in caplog.text


def test_a_provider_that_is_down_is_explained_at_either_step(site, client, nowhere, monkeypatch, caplog):
    callback = at_provider(client.post(LOGIN), ADA)
    with monkeypatch.context() as patch:
        patch.setenv("http_proxy", nowhere)  # The issuer must stay the same.
        patch.setenv("no_proxy", "")
        patch.delenv("NO_PROXY", raising=False)
        assert "does not work just now" in client.get(callback, follow=True).text
    site(issuer=nowhere)
    assert "does not work just now" in client.post(LOGIN, follow=True).text
    assert caplog.text.count("the connection was refused") == 2


def test_a_wrong_secret_is_logged_by_its_name_alone(site, client, caplog):
    site(client_secret=SecretStr(f"{SECRET}-old"))
    page = sign_in(client, ADA)
    assert "does not work just now" in page.text and "SPEECHBOARD_OIDC_CLIENT_SECRET" in caplog.text
    assert SECRET not in page.text + caplog.text


def test_the_pages_have_no_english_in_chinese(site):
    site(name="示例大学")
    client, claims = in_chinese(), ADA | {"name": "艾达"}
    pages = [client.get("/accounts/login/"), client.get("/accounts/signup/"), client.post(LOGIN)]
    pages += [sign_in(client, claims, allow=False), sign_in(client, claims)]
    client.post(SIGNUP, {"name": "艾达"})
    pages += [client.get(url) for url in (CONNECTION, "/accounts/password/set/", "/accounts/delete/")]
    pages += [connect(client, claims), sign_in(in_chinese(), UNVERIFIED | {"sub": "other"})]
    assert [(page.status_code, list(faults_of(page.text))) for page in pages] == [(200, [])] * len(pages)


def test_the_admin_has_none_of_allauths_models(visit):
    client = visit(person("root", is_superuser=True))
    for model in ("socialaccount", "socialapp", "socialtoken"):
        assert client.get(f"/admin/socialaccount/{model}/").status_code == 404


def test_doctor_tells_each_fault_of_the_provider_apart(site, provider, nowhere, settings):
    def lines(**changes):
        site(**changes)
        return "\n".join(" ".join(line) for _, line in run_checks([Check("sign-in", doctor._sign_in, "")]))

    settings.SITE_URL = "http://testserver"
    assert lines().startswith("ok") and "http://testserver/accounts/oidc/callback/" in lines()
    assert lines(client_secret=SecretStr("wrong")).startswith("FAULT The provider refuses this client")
    assert lines(client_id="wrong").startswith("FAULT The provider refuses this client")
    assert lines(issuer=f"{provider.issuer}/").startswith(f"FAULT The provider calls itself '{provider.issuer}'")
    assert lines(issuer=f"{provider.issuer}/other").startswith("FAULT The provider answers 404")
    assert lines(issuer=nowhere).startswith("FAULT Failed: the connection was refused")
    settings.SITE_URL = ""
    assert "were not tried" in lines(client_id="wrong") and lines(issuer=nowhere).startswith("FAULT")


class TestVariables:
    WHOLE = {"ISSUER": "https://login.example.org/realms/staff", "CLIENT_ID": "site", "CLIENT_SECRET": SECRET}

    @pytest.fixture
    def read(self, monkeypatch):
        def with_variables(variables):
            monkeypatch.setattr(os, "environ", {f"SPEECHBOARD_OIDC_{name}": text for name, text in variables.items()})
            return read_oidc()

        return with_variables

    def test_blank_ones_leave_it_off(self, read):
        assert read(dict.fromkeys(self.WHOLE, " ")) is None

    def test_a_whole_set_is_named_by_its_host_and_hides_its_secret(self, read):
        oidc = read(self.WHOLE)
        assert oidc.label == "login.example.org" and SECRET not in repr(oidc)

    @pytest.mark.parametrize("given", ["ISSUER", "CLIENT_ID", "CLIENT_SECRET"])
    def test_one_alone_asks_for_the_others(self, read, given):
        with pytest.raises(ImproperlyConfigured) as refusal:
            read({given: self.WHOLE[given]})
        named = {name for name in self.WHOLE if f"Set SPEECHBOARD_OIDC_{name} to" in str(refusal.value)}
        assert named == self.WHOLE.keys() - {given} and SECRET not in str(refusal.value)

    @pytest.mark.parametrize(
        "issuer",
        [
            "login.example.org",
            "http://login.example.org",
            "https://login.example.org/.well-known/openid-configuration",
            f"https://site:{SECRET}@login.example.org",
            "https://login.example.org/" + "long" * 50,
        ],
    )
    def test_a_bad_issuer_is_named_with_its_fix(self, read, issuer):
        with pytest.raises(ImproperlyConfigured, match="Set SPEECHBOARD_OIDC_ISSUER to the provider's") as refusal:
            read(self.WHOLE | {"ISSUER": issuer})
        assert SECRET not in str(refusal.value)
