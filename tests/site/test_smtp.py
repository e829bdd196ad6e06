"""Mail through a real SMTP server on loopback, with the settings that `EMAIL_URL` gives."""

import asyncio
import email
import email.policy
import runpy
import ssl
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from importlib.util import find_spec
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from speechboard.config.environment import read_environment
from speechboard.teams.mail import notify
from speechboard.teams.models import Mail
from speechboard.teams.outbox import OUTAGE_PAUSE, outbox_state, send_due_mail
from speechboard.teams.registration import team_of
from tests.site.cast import change

USER, PASSWORD = "chairs@example.org", "a/b#c?d+e@f%g h"
LOGIN = f"{quote(USER, safe='')}:{quote(PASSWORD, safe='')}@"
SUBJECT, TEXT = "测试集已经发布，请各队伍在截止时间之前下载并提交结果", "数据已发布。" * 20 + "\n.\n请下载。"

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")
WITH_TLS = pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])


class Mailbox:
    def __init__(self):
        self.mails, self.logins, self.answer_to_recipient = [], [], None

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(server.transport.get_extra_info("ssl_object") is not None)
        is_right = (given.login.decode(), given.password.decode()) == (USER, PASSWORD)
        return AuthResult(success=is_right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.answer_to_recipient or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not (envelope.content.isascii() or "BODY=8BITMIME" in envelope.mail_options):
            return "554 8-bit data was not announced"
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def serving(mailbox, scheme, certificate):
    """Yields the port. aiosmtpd's own controller cannot have the system choose one."""
    certificate.configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    options = {"hostname": "localhost", "authenticator": mailbox.authenticate, "auth_required": True}
    # aiosmtpd knows of TLS only if it came by STARTTLS.
    options |= {"tls_context": tls, "require_starttls": True} if scheme == "smtp+tls" else {"auth_require_tls": False}
    loop = asyncio.new_event_loop()
    listening = loop.create_server(
        lambda: SMTP(mailbox, loop=loop, **options), "127.0.0.1", 0, ssl=tls if scheme == "smtp+ssl" else None
    )
    server, stop = loop.run_until_complete(listening), asyncio.Event()

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())
            server.close()

    (thread := threading.Thread(target=run)).start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def start(authority, settings, monkeypatch, tmp_path):
    """Starts a server, and sets the variables that docs/settings.md names for it."""
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("SPEECHBOARD_MAIL_FROM", "语音挑战赛 <board@example.org>")

    def started(scheme, login=LOGIN, certificate=None, server_scheme=None):
        mailbox, certificate = Mailbox(), certificate or authority.issue_cert("127.0.0.1")
        port = servers.enter_context(serving(mailbox, server_scheme or scheme, certificate))
        monkeypatch.setenv("EMAIL_URL", f"{scheme}://{login}127.0.0.1:{port}")
        read = runpy.run_path(find_spec("speechboard.settings").origin)
        for name in read:
            if "MAIL" in name:
                setattr(settings, name, read[name])
        return mailbox

    with ExitStack() as servers:
        yield started


def try_to_send(times=1):
    Mail.objects.get_or_create(recipient="owner@example.org", subject="News", body="Text")
    for _ in range(times):
        Mail.objects.update(due_at=timezone.now())
        send_due_mail()


def assert_kept_for_the_next_try(mailbox):
    assert (mailbox.mails, outbox_state().waiting, outbox_state().is_stuck) == ([], 1, True)
    assert Mail.objects.get().due_at <= timezone.now() + OUTAGE_PAUSE


@WITH_TLS
def test_chinese_mail_arrives_whole_after_a_login_under_tls(start, scheme, challenge, owner, client):
    mailbox = start(scheme)
    change(challenge, contact_email="ask@example.org")
    change(owner, language="zh-hans")
    notify(challenge, [team_of(owner, challenge)], SUBJECT, TEXT)
    client.post("/accounts/password/reset/", {"email": owner.email})
    send_due_mail()

    reset, news = mailbox.mails
    assert (mailbox.logins, Mail.objects.count()) == ([True], 0)
    headers = [news[name].strip() for name in ("Subject", "From", "To", "Reply-To")]
    assert headers == [f"[Cup] {SUBJECT}", "语音挑战赛 <board@example.org>", owner.email, "ask@example.org"]
    assert news.get_content().splitlines() == [*TEXT.splitlines(), "", "/challenges/cup/team/"]
    assert "密码" in reset["Subject"]
    assert 'name="password1"' in client.get(reset.get_content().split()[-1], follow=True).text


@WITH_TLS
@pytest.mark.parametrize("fault", ["another authority", "another name"])
def test_untrusted_server_gets_no_password_and_the_mail_waits(start, authority, scheme, fault, caplog):
    issuer, name = (trustme.CA(), "127.0.0.1") if fault == "another authority" else (authority, "mail.example.org")
    mailbox = start(scheme, certificate=issuer.issue_cert(name))
    try_to_send()
    assert_kept_for_the_next_try(mailbox)
    assert (mailbox.logins, "certificate verify failed" in caplog.text) == ([], True)

    mailbox = start(scheme)
    try_to_send()
    assert (len(mailbox.mails), outbox_state().waiting) == (1, 0)


def test_server_without_starttls_gets_no_password(start):
    mailbox = start("smtp+tls", server_scheme="smtp")
    try_to_send()
    assert_kept_for_the_next_try(mailbox)
    assert mailbox.logins == []


@pytest.mark.parametrize("login", ["chairs:wrong@", ""])
def test_mail_waits_while_the_login_is_wrong_or_missing(start, login, caplog):
    mailbox = start("smtp+tls", login)
    try_to_send(times=2)
    assert_kept_for_the_next_try(mailbox)
    assert "Authentication" in caplog.text


@pytest.mark.parametrize("answer", ["530 5.7.0 Authentication required", "421 4.3.2 Shutting down"])
def test_server_that_refuses_every_recipient_for_its_own_reasons_loses_no_mail(start, answer):
    mailbox = start("smtp+tls")
    mailbox.answer_to_recipient = answer
    try_to_send()
    assert_kept_for_the_next_try(mailbox)


def test_recipient_that_is_put_off_for_hours_is_still_tried(start):
    mailbox = start("smtp+tls")
    mailbox.answer_to_recipient = "452 4.2.2 Mailbox is full"
    Mail.objects.create(recipient="owner@example.org", subject="News", body="Text", attempts=20)
    try_to_send()
    assert (outbox_state().waiting, outbox_state().is_stuck) == (1, False)
    Mail.objects.update(created_at=timezone.now() - timedelta(days=4))
    try_to_send()
    assert outbox_state().waiting == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EMAIL_URL", f"smtp+tls://chairs:{quote('密码')}@127.0.0.1:1"),
        ("EMAIL_URL", "smtp+tls:///"),
        ("SPEECHBOARD_MAIL_FROM", "The Cup"),
        ("SPEECHBOARD_MAIL_FROM", "Cup, 2027 <board@example.org>"),
    ],
)
def test_setting_that_could_send_no_mail_stops_the_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name):
        read_environment()
