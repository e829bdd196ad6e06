"""What organizers write in several languages, and when it may change."""

import re

import lxml.html
import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.translation import override

from speechboard.challenges.images import put_image
from speechboard.challenges.terms import set_terms
from speechboard.teams.models import Acceptance, Mail
from speechboard.teams.registration import accept_terms, create_team, terms_to_accept
from tests.site.admin_form import AdminForm
from tests.site.cast import ask, data_file, edit, file
from tests.site.translated import ZH, in_chinese, translated_question, zh


def test_a_field_without_a_translation_falls_back(challenge):
    edit(challenge, summary="Talk.", **zh(title="杯赛"))
    with override(ZH):
        assert (str(challenge), challenge.local.summary) == ("杯赛", "Talk.")
    assert str(challenge) == "Cup"


def test_a_chinese_original_can_have_an_english_translation(challenge):
    edit(challenge, title="杯赛", **{"translations.en.title": "The cup"})
    with override(ZH):
        assert challenge.local.title == "杯赛"
    assert challenge.local.title == "The cup"


def test_each_form_saves_its_translations(challenge, phase, organizer):
    page = challenge.pages.create(slug="about", title="About", body="Text")
    data = data_file(challenge, file("ids", "ids.txt"), description="Ids")
    news = challenge.announcements.create(title="News", body="Text")
    for row in (phase, phase.task, phase.task.track, ask(challenge, "sector"), news):
        edit(row, **zh(title="标题"))
        assert row.translations == {ZH: {"title": "标题"}}
    edit(data, **zh(description="编号"))
    edit(challenge, **zh("pages-0-", body="正文"), **zh("tracks-0-", title="赛道"))
    page.refresh_from_db()
    assert (data.translations, page.translations) == ({ZH: {"description": "编号"}}, {ZH: {"body": "正文"}})
    assert challenge.tracks.get().translations == {ZH: {"title": "赛道"}}


def test_a_new_announcement_is_mailed_with_its_translation(challenge, owner, organizer, settings):
    settings.SENDS_MAIL = True
    in_chinese(owner)
    tab = AdminForm(organizer, None, "/admin/challenges/announcement/add/")
    assert tab.save(challenge=challenge.pk, title="Data", body="Mended.", **zh(body="已修正。")).status_code == 302
    assert Mail.objects.get().body.startswith("已修正。")


@pytest.mark.parametrize(
    ("texts", "problem"),
    [({"title": "长" * 121}, "at most 120"), ({"summary": "简介"}, "is empty"), ({"terms_text": "条款"}, "is empty")],
)
def test_a_translation_needs_an_original_and_has_its_limit(challenge, organizer, texts, problem):
    assert problem in AdminForm(organizer, challenge).save(**zh(**texts)).text
    challenge.refresh_from_db()
    assert (challenge.translations, challenge.current_terms) == ({}, None)


def test_a_stale_tab_saves_only_the_translations_that_were_edited_in_it(challenge, organizer):
    edit(challenge, summary="Talk.", terms_text="Be fair.", **zh(title="旧"))
    tab = AdminForm(organizer, challenge)
    edit(challenge, **zh(title="新", terms_text="公平参赛。"))
    assert tab.save(**zh(summary="简介")).status_code == 302
    challenge.refresh_from_db()
    assert challenge.translations == {ZH: {"title": "新", "summary": "简介"}}
    assert (challenge.current_terms.version, challenge.current_terms.translation(ZH, "text")) == (1, "公平参赛。")


def test_two_edits_of_one_translation_are_reported(phase, organizer):
    tab = AdminForm(organizer, phase)
    edit(phase, **zh(title="甲"))
    assert "This changed after you opened the page" in tab.save(**zh(title="乙")).text
    assert tab.save().status_code == 302
    phase.refresh_from_db()
    assert phase.translation(ZH, "title") == "乙"


def test_a_form_without_the_fields_removes_no_translation(challenge, organizer):
    edit(challenge, terms_text="Be fair.", **zh(title="杯赛", terms_text="公平参赛。"))
    tab = AdminForm(organizer, challenge)
    tab.values = {name: value for name, value in tab.values.items() if "translations" not in name}
    assert tab.save(summary="Talk.").status_code == 302
    challenge.refresh_from_db()
    assert (challenge.translation(ZH, "title"), challenge.current_terms.version) == ("杯赛", 1)


def test_editing_an_original_alone_points_to_its_translation(challenge, organizer):
    edit(challenge, terms_text="Be fair.", **zh(terms_text="公平参赛。"))
    tab = AdminForm(organizer, challenge)
    assert "Check that it still holds: Terms (简体中文)." in tab.client.get(tab.save(terms_text="Be kind.").url).text


def test_a_translation_reaches_a_cached_board_and_the_audit_log(challenge, phase, client):
    board = lambda: client.get(phase.get_absolute_url(), headers={"Accept-Language": "zh-CN"}).text  # noqa: E731
    board()
    edit(phase.task, **zh(title="选择题"))
    assert "选择题" in board()
    assert challenge.audit_entries.filter(action__contains=f"translations.{ZH}.title from empty to 选择题").exists()


@pytest.mark.parametrize(("second", "version"), [("公平参赛。\r\n", 1), ("诚信参赛。", 2), ("", 2)])
def test_terms_gain_a_translation_freely_and_then_it_is_as_fixed_as_their_text(challenge, owner, second, version):
    set_terms(challenge, "Be fair.")
    accept_terms(owner, challenge, 1)
    assert not set_terms(challenge, "Be fair.", {ZH: "公平参赛。"})
    assert terms_to_accept(owner, challenge) is None
    set_terms(challenge, "Be fair.", {ZH: second})
    assert challenge.current_terms.version == version
    assert Acceptance.objects.get().terms.translation(ZH, "text") == "公平参赛。"


def test_withdrawn_terms_take_their_translations_with_them(challenge):
    set_terms(challenge, "Be fair.", {ZH: "公平参赛。"})
    set_terms(challenge, "")
    set_terms(challenge, "Be kind.")
    assert challenge.current_terms.translations == {}


def test_a_stale_form_accepts_no_translation_that_changed_meanwhile(challenge, stranger, visit):
    set_terms(challenge, "Be fair.", {ZH: "公平参赛。"})
    browser, url = visit(in_chinese(stranger)), reverse("team", args=[challenge.slug])
    page = browser.get(url).text
    assert "公平参赛。" in page
    set_terms(challenge, "Be fair.", {ZH: "诚信参赛。"})
    (version,) = lxml.html.fromstring(page).xpath("//input[@name='version']/@value")
    assert "诚信参赛。" in browser.post(url, {"name": "Late", "version": version, "accept": "on"}).text
    assert not Acceptance.objects.exists()


def refused_fields(question, choices, **texts):
    question.choices = choices
    for name, text in texts.items():
        question.set_translation(ZH, name.removeprefix("zh_"), text)
    try:
        question.full_clean()
    except ValidationError as error:
        return [name.rpartition(f"{ZH}.")[2] for name in error.message_dict]
    return []


@pytest.mark.parametrize(
    ("choices", "texts", "refused"),
    [
        ("lab\nfirm", {"zh_choices": "学术界"}, ["choices"]),
        ("lab\nfirm", {"zh_choices": "学术界\n学术界"}, ["choices"]),
        ("lab\nfirm", {"zh_choices": f"学术界\n{'长' * 101}"}, ["choices"]),
        ("lab\nfirm\nboth", {}, ["choices"]),
        ("firm\nlab", {}, ["choices"]),
        ("firm\nlab", {"zh_choices": "工业界\n学术界"}, []),
        ("lab\ncompany", {}, []),
    ],
)
def test_translated_choices_match_the_originals_one_for_one(challenge, choices, texts, refused):
    assert refused_fields(translated_question(challenge), choices, **texts) == refused


@pytest.mark.parametrize(
    ("choices", "texts", "refused"),
    [
        ("lab\nfirm", {"help": "请选择。"}, []),
        ("both\nlab\nfirm", {"zh_choices": "两者\n学术界\n工业界"}, []),
        ("lab\nfirm", {"title": "去向"}, ["title"]),
        ("lab\nfirm", {"title": ""}, ["title"]),
        ("lab\nfirm", {"zh_choices": "工业界\n学术界"}, ["choices"]),
        ("lab\nfirm", {"zh_choices": ""}, ["choices"]),
    ],
)
def test_a_question_with_answers_may_only_gain_translations(challenge, stranger, choices, texts, refused):
    question = translated_question(challenge)
    create_team(stranger, challenge, "Lab", answers={"sector": "lab"})
    assert refused_fields(question, choices, **texts) == refused


@pytest.mark.parametrize(("teams_only", "status"), [(False, 200), (True, 404)])
def test_an_image_goes_with_the_translation_that_names_it(challenge, owner, visit, teams_only, status):
    url = put_image(challenge, file("<svg/>", "map.svg")).get_absolute_url()
    texts = {ZH: {"body": "![图](map.svg)"}}
    challenge.pages.create(slug="data", title="Data", body="Text", teams_only=teams_only, translations=texts)
    assert (visit().get(url).status_code, visit(owner).get(url).status_code) == (status, 200)


def test_the_translation_of_a_page_for_teams_is_for_teams(challenge, owner, stranger, visit):
    texts = {ZH: {"title": "密码页", "body": "口令"}}
    page = challenge.pages.create(slug="data", title="Data", body="Secret", teams_only=True, translations=texts)
    for url in (challenge.get_absolute_url(), page.get_absolute_url()):
        assert not re.search("密码页|口令", visit(in_chinese(stranger)).get(url).text)
    assert "口令" in visit(in_chinese(owner)).get(page.get_absolute_url()).text
