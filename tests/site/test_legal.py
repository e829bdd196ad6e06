"""The operator's privacy notice and imprint."""

import lxml.html
import pytest
from django.db import OperationalError, connection
from django.test import Client

from speechboard.legal.models import LegalPage
from speechboard.legal.publishing import publish
from speechboard.operations import doctor
from speechboard.web.archive import archive_files
from speechboard.web.outages import busy_response, server_error
from tests.site.admin_form import AdminForm
from tests.site.cast import person
from tests.site.translated import ZH, zh

ADD = "/admin/legal/legalpage/add/"
BOTH = ["/privacy/", "/imprint/"]


@pytest.fixture
def administrator():
    return person("root", is_superuser=True)


@pytest.fixture
def notice():
    publish(LegalPage(kind="imprint", body="Example University"))
    publish(page := LegalPage(kind="privacy", body="We keep **little**.", translations={ZH: {"body": "很少。"}}))
    return page


def links(page, within="footer"):
    return [url for url in lxml.html.fromstring(page.text).xpath(f"//{within}//a/@href") if url in BOTH]


def down(*query):
    raise OperationalError("The database is down.")


def test_a_new_site_has_no_text_and_no_link(client):
    assert [client.get(url).status_code for url in BOTH] == [404, 404]
    assert links(client.get("/accounts/signup/"), "body") == []


def test_every_footer_and_the_sign_up_link_to_both(notice, phase, client):
    for url in ("/", "/challenges/cup/", phase.get_absolute_url(), "/accounts/login/", "/privacy/", "/nothing"):
        assert links(client.get(url)) == BOTH, url
    assert links(client.get("/accounts/signup/"), "main") == BOTH


def test_the_text_is_safe_markdown_in_the_readers_language(administrator, client):
    body = "We keep **little**.<script>alert(1)</script>"
    AdminForm(administrator, None, ADD).save(kind="privacy", body=body, **zh(body="我们**很少**保存。"))
    english, chinese = client.get("/privacy/").text, client.get("/privacy/", headers={"Accept-Language": "zh-CN"}).text
    assert "<strong>little</strong>" in english and "alert(1)" not in english
    assert "<h1>隐私声明</h1>" in chinese and "<strong>很少</strong>" in chinese and "little" not in chinese


def test_an_edit_keeps_the_translation_and_warns_of_it(notice, administrator):
    form = AdminForm(administrator, notice)
    assert "not its translation" in form.client.get(form.save(body="We keep more.").url).text
    notice.refresh_from_db()
    assert notice.in_every_language("body") == ["We keep more.", "很少。"]


def test_each_page_exists_once(administrator, visit):
    AdminForm(administrator, None, ADD).save(kind="privacy", body="First")
    assert "already exists" in AdminForm(administrator, None, ADD).save(kind="privacy", body="Second").text
    AdminForm(administrator, None, ADD).save(kind="imprint", body="Us")
    assert visit(administrator).get(ADD).status_code == 403


def test_an_organizer_cannot_touch_them(notice, challenge, organizer, visit):
    client, row = visit(organizer), f"/admin/legal/legalpage/{notice.pk}"
    assert "/legal/" not in client.get("/admin/").text
    for url in ("/admin/legal/legalpage/", ADD, f"{row}/change/", f"{row}/delete/"):
        assert client.post(url, {"body": "Mine", "post": "yes"}).status_code == 403


def test_a_cached_board_follows_at_once_and_asks_nothing_more(
    phase, owner, administrator, visit, django_assert_num_queries
):
    url, readers = phase.get_absolute_url(), [Client(), visit(owner)]

    def footers():
        return [links(reader.get(url)) for reader in readers * 2]

    assert footers() == [[]] * 4
    AdminForm(administrator, None, ADD).save(kind="privacy", body="Little")
    assert footers() == [["/privacy/"]] * 4
    with django_assert_num_queries(1):
        readers[0].get(url)
    visit(administrator).post(f"/admin/legal/legalpage/{LegalPage.objects.get().pk}/delete/", {"post": "yes"})
    assert footers() == [[]] * 4


def test_error_pages_need_no_database(notice, rf):
    request = rf.get("/", headers={"Accept": "text/html"})
    with connection.execute_wrapper(down):
        pages = [server_error(request), busy_response(request)]
    assert [(page.status_code, "Run on Speechboard" in page.text) for page in pages] == [(500, True), (503, True)]


def test_a_missing_page_tells_of_an_outage_that_its_footer_meets(notice):
    with connection.execute_wrapper(down):
        page = Client(raise_request_exception=False).get("/nothing", headers={"Accept": "text/html"})
    assert page.status_code == 503 and "back shortly" in page.text


def test_an_archive_has_no_link_to_them(notice, phase, challenge):
    challenge.pages.create(slug="front", title="Front", body="Read [our notice](/privacy/).")
    pages = {name: content.decode() for name, content in archive_files(challenge) if name.endswith(".html")}
    assert "Read our notice." in pages["index.html"]
    assert [name for name, text in pages.items() if "privacy" in text or "imprint" in text] == []


def test_doctor_notes_the_one_that_is_missing():
    publish(LegalPage(kind="imprint", body="Us"))
    (missing, advice), written = doctor._legal_pages()
    assert missing == "note" and "no privacy notice" in advice
    assert written == ("ok", "The imprint is at /imprint/.")
