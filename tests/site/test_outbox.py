import re
import smtplib
import socket
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core.mail.backends.locmem import EmailBackend
from django.test import Client, override_settings
from django.utils import timezone

from speechboard.teams.models import Mail
from speechboard.teams.outbox import outbox_state, send_due_mail


@pytest.fixture(autouse=True)
def _with_mail(settings):
    settings.SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "optional"


@contextmanager
def server_down():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        smtp = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": deaf.getsockname()[1]}
        with override_settings(EMAIL_BACKEND="django.core.mail.backends.smtp.EmailBackend", **smtp):
            yield


def try_again():
    Mail.objects.update(due_at=timezone.now())
    send_due_mail()


def news(*names):
    Mail.objects.bulk_create(Mail(recipient=f"{name}@example.org", subject="News", body="Text") for name in names)


def test_mail_of_accounts_outlasts_an_outage_which_the_pages_admit(challenge, organizer, stranger, visit, mailoutbox):
    dashboard = f"/admin/challenges/challenge/{challenge.pk}/dashboard/"
    with server_down():
        Client().post("/accounts/signup/", {"name": "New", "email": "New@example.org", "password1": "a long password"})
        for _ in range(15):
            try_again()
        page = Client().post("/accounts/password/reset/", {"email": stranger.email}, follow=True).text
        assert ("mail server is down" in page, "on its way" in page) == (True, False)
        page = visit(organizer).get(dashboard).text
        assert ("2 waiting" in page, "not taking them" in page, stranger.email in page) == (True, True, False)
    try_again()
    assert [mail.to for mail in mailoutbox] == [["new@example.org"], [stranger.email]]
    link = re.search(r"/accounts/password/reset/key/\S+", mailoutbox[1].body)[0]
    assert 'name="password1"' in Client().get(link, follow=True).text
    assert "not taking them" not in visit(organizer).get(dashboard).text


def test_mail_that_someone_waits_for_goes_before_announcements(stranger, client, mailoutbox):
    news(*range(50))
    client.post("/accounts/password/reset/", {"email": stranger.email})
    send_due_mail()
    assert (len(mailoutbox), mailoutbox[0].to, Mail.objects.count()) == (51, [stranger.email], 0)


def test_refused_recipient_holds_up_no_other_and_is_given_up_in_the_end(monkeypatch, mailoutbox):
    def choosy(server, messages):
        if messages[0].to == ["gone@example.org"]:
            raise smtplib.SMTPRecipientsRefused({})
        return deliver(server, messages)

    deliver = EmailBackend.send_messages
    monkeypatch.setattr(EmailBackend, "send_messages", choosy)
    news("gone", "here")
    send_due_mail()
    assert ([mail.to for mail in mailoutbox], Mail.objects.get().due_at > timezone.now()) == (
        [["here@example.org"]],
        True,
    )
    for _ in range(9):
        try_again()
    assert not Mail.objects.exists()


def test_mail_is_dropped_after_three_days_of_outage():
    news("old", "new")
    Mail.objects.filter(recipient="old@example.org").update(created_at=timezone.now() - timedelta(days=3.1))
    with server_down():
        send_due_mail()
    assert Mail.objects.get().recipient == "new@example.org"


def test_server_that_connects_but_takes_nothing_is_an_outage_too(monkeypatch):
    def busy(server, messages):
        raise smtplib.SMTPSenderRefused(451, b"Try later", "")

    monkeypatch.setattr(EmailBackend, "send_messages", busy)
    news("one")
    for _ in range(12):
        try_again()
    assert (outbox_state().waiting, outbox_state().is_stuck) == (1, True)
