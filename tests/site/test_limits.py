"""Rate limits: many people behind one address get in, and guessing stays slow."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from speechboard.accounts.models import Tally
from speechboard.accounts.throttle import throttle
from speechboard.core.errors import OverLimit

RIGHT = "a long password"


def sign_in(email, password, address="192.0.2.1", browser=None):
    answer = (browser or Client()).post("/accounts/login/", {"login": email, "password": password}, REMOTE_ADDR=address)
    return "in" if answer.status_code == 302 else "refused" if "Too many" in answer.text else "wrong"


def test_class_of_100_behind_one_address_signs_up_and_in_with_a_typo_each():
    emails = [f"student{number}@example.org" for number in range(100)]
    for email in emails:
        fields = {"name": "Student", "email": email, "password1": RIGHT}
        assert Client().post("/accounts/signup/", fields).status_code == 302
    assert {(sign_in(email, "typo"), sign_in(email, RIGHT)) for email in emails} == {("wrong", "in")}


@pytest.mark.parametrize(("first", "same_place"), [("192.0.2.9", "192.0.2.9"), ("2001:db8::1", "2001:db8::2")])
def test_guesses_from_one_place_stop_at_five_and_lock_nobody_else_out(organizer, first, same_place):
    assert [sign_in(organizer.email, "guess", first) for _ in range(40)] == ["wrong"] * 5 + ["refused"] * 35
    assert sign_in(organizer.email.upper(), RIGHT, same_place) == "refused"
    assert sign_in(organizer.email, RIGHT, "198.51.100.1") == "in"
    Tally.objects.update(ends_at=timezone.now())
    assert sign_in(organizer.email, RIGHT, first) == "in"


def test_guesses_from_many_places_stop_at_thirty_and_the_owners_browser_still_gets_in(organizer, stranger):
    own, anothers = Client(), Client()
    for browser, user in ((own, organizer), (anothers, stranger)):
        sign_in(user.email, RIGHT, browser=browser)
        browser.post("/accounts/logout/")
    assert [sign_in(organizer.email, "guess", f"192.0.2.{n}") for n in range(31)] == ["wrong"] * 30 + ["refused"]
    assert [sign_in(organizer.email, RIGHT, browser=each) for each in (anothers, own)] == ["refused", "in"]


def test_one_address_cannot_try_a_password_on_every_account(monkeypatch):
    monkeypatch.setattr("speechboard.accounts.guessing.FROM_A_NETWORK", 3)
    assert [sign_in(f"{name}@example.org", "guess") for name in "abcd"] == ["wrong"] * 3 + ["refused"]


@pytest.mark.parametrize("form", ["/accounts/signup/", "/accounts/password/reset/"])
def test_forms_that_send_mail_have_a_limit_for_each_address(form, monkeypatch):
    monkeypatch.setattr("speechboard.accounts.throttle.FORMS_AN_HOUR", 2)
    assert [Client().post(form).status_code for _ in range(3)] == [200, 200, 429]
    assert "Try again in 60 min." in Client().post(form).text
    assert Client().post(form, REMOTE_ADDR="192.0.2.7").status_code == 200


def test_making_tokens_is_limited(stranger, visit):
    client = visit(stranger)
    assert ["Too many" in client.post("/accounts/tokens/", {"name": "x"}).text for _ in range(11)][-2:] == [False, True]


@pytest.mark.django_db(transaction=True)
def test_tries_at_the_same_time_all_count():
    def is_let_through(_):
        with closing(connection), suppress(OverLimit):
            throttle("key", 5, 10, "")
            return True
        return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(is_let_through, range(40))) == 5
