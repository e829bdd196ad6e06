"""Django's and allauth's Chinese uses the site's words, wherever a page or a mail can show it."""

import re
from pathlib import Path

import allauth
import django
from babel.messages.pofile import read_po
from django.conf import settings
from django.test import Client
from django.urls import get_resolver
from django.utils.translation import override, trans_real

from speechboard.teams.models import Mail
from tests.site.cast import change

# The site says 你, 邮箱, 账号 and 退出登录.
OTHER_WORDS = re.compile(r"您|(?<![a-z(=\"])e-?mail(?![a-z_)\"])|电子邮|帐|账户|登出", re.IGNORECASE)

# allauth's catalogue names the files of each text. These files belong to features that are off.
UNUSED_FILES = re.compile(
    r"mfa|usersessions|idp|headless|openid|providers/|admin\.py|models\.py|apps\.py|phone|_code|passkey|email_change"
    r"|verified_email_required|warn_no_email|already_logged_in|signup_closed"
    r"|socialaccount/(?!messages/account_connected\.)"
    r"|account/email/"  # We write each mail that is sent, as the walk below shows.
)
# The texts of those features in files that are used, and those of Django's pages that the site replaces or lacks.
UNUSED_TEXTS = re.compile(
    r"phone|username|You cannot add more than|Email \((again|optional)"
    r"|Email address confirmation|same email each"
    r"|^You are seeing this|^If you (have configured|are using the|don’t receive)|^Upload a valid image|^We’ve emailed"
    r"|^Forgotten your password|^Email address:|^There’s been an error|^Thanks for spending|^Designates whether"
    r"|^Logged out|^You're receiving this email",
    re.IGNORECASE,
)


def library_texts():
    """Yields the key of each text that can be shown, as a compiled catalogue has it."""
    folders = [Path(django.__file__).parent / each for each in ("conf", "contrib/admin", "contrib/auth")]
    for folder in [*folders, Path(allauth.__file__).parent]:
        with (folder / "locale/zh_Hans/LC_MESSAGES/django.po").open("rb") as stream:
            for entry in read_po(stream):
                text = entry.id[0] if entry.pluralizable else entry.id
                is_used = not entry.locations or any(is_in_use(file) for file, _ in entry.locations)
                if text and is_used and not UNUSED_TEXTS.search(text):
                    key = f"{entry.context}\x04{text}" if entry.context else text
                    yield (key, 0) if entry.pluralizable else key


def is_in_use(file):
    return not (UNUSED_FILES.search(file) or (settings.RESOURCES / file).exists())  # Our template replaces theirs.


def test_no_text_of_django_or_allauth_that_can_be_shown_has_other_words():
    with override("zh-hans"):
        catalogue = trans_real.catalog()._catalog
    shown = {key: catalogue.get(key, "") for key in library_texts()}
    assert shown["You have signed out."] and shown["Enter a valid email address."]
    found = {key: text for key, text in shown.items() if OTHER_WORDS.search(text)}
    assert not found, "Name these in web/library_texts.py, and translate them:\n" + "\n".join(map(repr, found.items()))


def test_no_account_page_or_mail_has_other_words(stranger, owner, settings):
    settings.SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "optional"
    visitor, client, seen = Client(headers={"Accept-Language": "zh-CN"}), Client(), {}
    change(stranger, language="zh-hans")
    client.force_login(stranger)

    def post(browser, path, **data):
        seen[path, *data.values()] = browser.post(f"/accounts/{path}/", data, follow=True).text

    routes = {route for key, (forms, *_) in get_resolver().reverse_dict.items() for route, needs in forms if not needs}
    for route in sorted(route for route in routes if route.startswith("accounts/")):
        for browser in (visitor, client):
            seen[route, browser] = browser.get(f"/{route}", follow=True).text
    for address in ("no address", owner.email, "nobody@example.org"):
        post(visitor, "login", login=address, password="wrong")
        post(visitor, "password/reset", email=address)
        post(visitor, "signup", name="", email=address, password1="12345678")
    for address in (stranger.email, "second@example.org"):
        post(client, "email", action_add="", email=address)
    post(client, re.search(r"confirm-email/[^/]+", Mail.objects.latest("id").body)[0])
    for action, address in (("remove", stranger.email), ("primary", "second@example.org"), ("remove", stranger.email)):
        post(client, "email", **{f"action_{action}": action, "email": address})
    post(client, "password/change", oldpassword="wrong", password1="one password", password2="another")
    post(client, "logout")
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "zh-hans"
    post(client, "login", login="second@example.org", password="a long password")
    post(client, "logout")

    seen |= {mail: mail.subject + mail.body for mail in Mail.objects.all()}
    assert len(seen) > 50 and Mail.objects.count() == 3
    texts = {where: re.sub(r"<[^>]*>|https?://\S+", "", text) for where, text in seen.items()}
    assert [where for where, text in texts.items() if not re.search("[\u4e00-\u9fff]", text)] == []
    assert {where: found for where, text in texts.items() if (found := OTHER_WORDS.findall(text))} == {}
