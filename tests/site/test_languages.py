"""Which language a person gets: on pages, from the API, in findings and in mail."""

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.utils import translation

from speechboard.accounts.models import User
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.models import Announcement
from speechboard.challenges.replies import check_replies
from speechboard.challenges.terms import set_terms
from speechboard.core.jobs import Status
from speechboard.submissions.contest.reveal import LEFT_OUT
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.moderation import announce, set_status
from speechboard.teams.outbox import send_due_mail
from speechboard.teams.registration import team_of
from speechboard.web.markdown import render_markdown
from tests.site.cast import answers, ask, change, claim, file, person, scored

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
HOSTILE = "<b>{item}%(x)s</b>"


def language_of(response):
    assert f'<html lang="{response["Content-Language"]}">' in response.text.lower()
    return response["Content-Language"]


def pick(client, language, **fields):
    return client.post("/language", {"language": language, **fields})


def sign_in(client, user, **details):
    assert (
        client.post("/accounts/login/", {"login": user.email, "password": "a long password"}, **details).status_code
        == 302
    )
    user.refresh_from_db()


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("", "en"),
        ("zh", "zh-hans"),
        ("zh-TW", "zh-hans"),
        ("fr,zh;q=0.5", "zh-hans"),
        ("en,zh;q=0.9", "en"),
        ("\0;q=x" * 999, "en"),
    ],
    ids=lambda text: text[:12].strip("\0"),
)
def test_pages_follow_the_browser(client, header, language):
    page = client.get("/", headers={"Accept-Language": header})
    assert language_of(page) == language
    assert "Accept-Language" in page["Vary"]


def test_a_visitors_choice_beats_the_browser_and_leads_back():
    client = Client(enforce_csrf_checks=True, headers=CHINESE)
    assert pick(client, "en", next="/phases/1/?page=2").url == "/phases/1/?page=2"
    assert language_of(client.get("/")) == "en"


@pytest.mark.parametrize("target", ["https://elsewhere.example/", "//elsewhere.example", "/\\elsewhere.example", ""])
def test_the_choice_leads_to_no_other_site(client, target):
    assert pick(client, "zh-hans", next=target).url == "/"


def test_an_unknown_language_is_refused(client):
    assert pick(client, "../xx").status_code == 400


def test_the_choice_is_kept_with_the_account(stranger, visit):
    pick(visit(stranger), "zh-hans")
    assert language_of(visit(stranger).get("/", headers={"Accept-Language": "en"})) == "zh-hans"


def test_a_tab_from_before_signing_in_can_pick_and_another_site_cannot(stranger):
    (client := Client(enforce_csrf_checks=True)).force_login(stranger)
    sources = ("same-site", "cross-site", "same-origin")
    answered = [client.post("/language", {"language": "en"}, headers={"Sec-Fetch-Site": each}) for each in sources]
    assert [each.status_code for each in answered] == [403, 403, 302]


def test_the_choice_on_the_answer_to_a_form_leads_back_to_that_form():
    client, form = Client(enforce_csrf_checks=True), "http://testserver/accounts/tokens/"
    expired = client.post("/accounts/tokens/1/revoke", headers={"Referer": form})
    assert expired.status_code == 403 and f'name="next" value="{form}"' in expired.text
    assert pick(client, "en", next=form).url == form


def test_a_visitors_choice_enters_an_account_that_has_none(stranger, client):
    pick(client, "zh-hans")
    sign_in(client, stranger)
    pick(other := Client(), "en")
    sign_in(other, stranger)
    assert (stranger.language, language_of(other.get("/"))) == ("zh-hans", "zh-hans")


def test_a_language_that_was_removed_falls_back(stranger, visit):
    change(stranger, language="tlh", browser_language="tlh")
    assert (language_of(visit(stranger).get("/")), stranger.mail_language) == ("en", "en")


@pytest.mark.parametrize("route", ["/phases/{}/", "/api/v1/phases/{}/leaderboard"])
def test_caches_keep_the_languages_apart(phase, owner, client, route, django_assert_num_queries):
    scored(owner, phase, "ABCD")
    url = route.format(phase.pk)
    english, chinese = client.get(url), client.get(url, headers=CHINESE)
    assert client.get(url, headers=CHINESE | {"If-None-Match": english["ETag"]}).status_code == 200
    with django_assert_num_queries(2):
        assert client.get(url).content == english.content
        again = client.get(url, headers=CHINESE | {"If-None-Match": chinese["ETag"]})
    assert (again.status_code, "Accept-Language" in again["Vary"]) == (304, True)


def test_signed_in_teams_share_no_page_across_languages(phase, owner, rival, visit):
    change(rival, language="zh-hans")
    assert [language_of(visit(user).get(phase.get_absolute_url())) for user in (owner, rival)] == ["en", "zh-hans"]


def test_two_members_read_one_finding_in_their_own_languages(challenge, phase, owner, visit):
    mate = person("mate", language="zh-hans")
    team_of(owner, challenge).memberships.create(user=mate, challenge=challenge)
    url = scored(owner, phase, file(f"id,answer\nq1,A\n{HOSTILE},B\n")).get_absolute_url()
    english, chinese = visit(owner).get(url).text, visit(mate).get(url).text
    assert "is not in the reference" in english and "is not in the reference" not in chinese
    assert "“&lt;b&gt;{item}%(x)s&lt;/b&gt;”" in chinese and "第 3 行" in chinese
    assert HOSTILE not in english + chinese


def test_the_api_follows_its_header_alone_and_names_the_code(phase, owner, visit):
    url = f"/api/v1/submissions/{scored(owner, phase, file('id,answer' + chr(10) + 'nine,B')).pk}"
    pick(client := visit(owner), "zh-hans")
    english, chinese = (client.get(url, headers=headers).json()["findings"][0] for headers in ({}, CHINESE))
    assert english == {
        "severity": "error",
        "file": "answers.csv",
        "line": 2,
        "code": "unknown-item",
        "message": 'The question "nine" is not in the reference. Correct its id, or remove it.',
    }
    assert chinese == english | {"message": chinese["message"]}
    assert "“nine”" in chinese["message"] and "参考答案" in chinese["message"]


def test_findings_of_an_earlier_release_are_shown_as_they_are(phase, owner, visit):
    submission = scored(owner, phase, "ABCD")
    stored = {"severity": "warning", "message": "No quota was used.", "file": None, "line": None}
    change(submission.evaluation, findings=[stored])
    client = visit(owner)
    assert client.get(f"/api/v1/submissions/{submission.pk}", headers=CHINESE).json()["findings"] == [
        stored | {"code": None}
    ]
    assert "No quota was used." in client.get(submission.get_absolute_url(), headers=CHINESE).text


def test_the_reason_of_a_failure_is_read_in_each_language(phase, owner, visit):
    url = f"/api/v1/submissions/{submit(owner, phase, answers('ABCD')).pk}"
    claim("check").move(Status.FAILED, reason=LEFT_OUT)
    client = visit(owner)
    assert client.get(url).json()["reason"] == LEFT_OUT
    assert client.get(url, headers=CHINESE).json()["reason"] == "结果发布时它尚未完成评分。组织者仍可安排为它评分。"


def test_a_refusal_names_its_date_in_chinese(challenge, phase, owner, visit):
    change(challenge, time_zone="Asia/Shanghai")
    change(phase, closes_at="2020-03-14T15:59Z")
    refused = visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("A")}, headers=CHINESE)
    assert refused.json()["detail"] == "该阶段已于 2020年3月14日 23:59 CST (UTC+8) 截止。"


@pytest.fixture
def mail(settings, mailoutbox):
    settings.SENDS_MAIL = True

    def sent():
        mailoutbox.clear()
        send_due_mail()
        return {each.to[0].partition("@")[0]: each for each in mailoutbox}

    return sent


def test_each_recipient_gets_their_own_language_whatever_the_senders(challenge, phase, organizer, owner, mail):
    team = team_of(owner, challenge)
    team.memberships.create(user=person("mate", language="zh-hans"), challenge=challenge)
    change(challenge, translations={"zh-hans": {"title": "杯赛"}})
    change(phase, translations={"zh-hans": {"title": "开发集"}})

    number = scored(owner, phase, "ABCD", system_name="{phase}").pk
    sent = mail()
    assert sent["owner"].subject == f"[Cup] Submission {number} was scored"
    assert sent["mate"].subject == f"[杯赛] 提交 {number} 已完成评分"
    assert sent["mate"].body.startswith("你的队伍向“杯赛 / Track one / Task slu / 开发集”提交的“{phase}”已完成评分。")

    team.refresh_from_db()
    with translation.override("zh-hans"):
        set_status(organizer, team, "disqualified", "Used {team}'s data.")
    sent = mail()
    assert sent["owner"].body.startswith('Your team "Team owner" is now disqualified.\n\nUsed {team}\'s data.')
    assert sent["mate"].body.startswith("你的队伍“Team owner”现在的状态是：已取消资格。\n\nUsed {team}'s data.")


def test_an_announcement_is_mailed_in_each_language_that_it_has(challenge, owner, rival, mail):
    change(rival, language="zh-hans")
    announce(Announcement(challenge=challenge, title="News", body="Text", translations={"zh-hans": {"title": "消息"}}))
    found = {name: (each.subject, each.body.split()[0]) for name, each in mail().items()}
    assert found == {"owner": ("[Cup] News", "Text"), "rival": ("[Cup] 消息", "Text")}


def test_without_a_choice_mail_follows_the_browser_of_the_last_sign_in(client):
    fields = {"name": "New", "email": "new@example.org", "password1": "a long password"}
    client.post("/accounts/signup/", fields, headers=CHINESE)
    user = User.objects.get()
    assert (user.language, user.mail_language) == ("", "zh-hans")
    sign_in(Client(), user)
    assert user.mail_language == "en"


def test_a_reset_mail_is_in_the_accounts_language(stranger, client, mailoutbox):
    change(stranger, language="zh-hans")
    client.post("/accounts/password/reset/", {"email": stranger.email})
    assert "密码" in mailoutbox[0].subject and "/accounts/password/reset/key/" in mailoutbox[0].body


def test_a_short_password_is_refused_in_chinese(client):
    page = client.post("/accounts/signup/", {"name": "A", "email": "a@example.org", "password1": "1"}, headers=CHINESE)
    assert "至少使用 8 个字符" in page.text and "too short" not in page.text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("请**友善。**不要作弊", "请<strong>友善。</strong>不要作弊"),
        ("请看**“规则”**一节，**50%**。", "请看<strong>“规则”</strong>一节，<strong>50%</strong>。"),
        ("也不要\n泄露数据，用\nSTM", "也不要泄露数据，用\nSTM"),
        ("`。**a`", "<code>。**a</code>"),
    ],
)
def test_chinese_markdown_needs_no_spaces(text, html):
    assert render_markdown(text) == f"<p>{html}</p>\n"


def test_a_choice_can_be_given_by_its_label_and_cannot_be_labelled_as_another(challenge):
    question = ask(challenge, "data", "submission", "choice", ["constrained", "open"])
    question.set_translation("zh-hans", "choices", "受限\n开放")
    with translation.override("zh-hans"):
        assert check_replies([question], {"data": "开放"}) == {question: "open"}
    question.set_translation("en", "choices", "open\nconstrained")
    with pytest.raises(ValidationError, match="words of another one"):
        question.full_clean()


def test_translated_terms_come_with_their_original(challenge, stranger, visit):
    set_terms(challenge, "Be fair.", {"zh-hans": "公平竞争。"})
    page = visit(stranger).get("/challenges/cup/team/", headers=CHINESE).text
    assert "公平竞争。" in page and "Be fair." in page


def test_an_import_tells_of_a_translation_that_it_leaves_behind(challenge, tmp_path):
    change(challenge, translations={"zh-hans": {"title": "杯赛"}})
    (tmp_path / "challenge.yaml").write_text("slug: cup\ntitle: Another cup\n")
    import_bundle(tmp_path, tell=(changes := []).extend)
    assert "Challenge cup: its text in zh-hans stays as it was, and may be out of date." in list(map(str, changes))
