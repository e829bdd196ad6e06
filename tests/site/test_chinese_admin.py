"""The admin in Chinese."""

import re
from datetime import UTC, datetime

import lxml.html
import pytest
from django.contrib import admin
from django.urls import reverse

from speechboard.challenges.audit import audit
from speechboard.challenges.setups import add_setup
from speechboard.challenges.terms import set_terms
from speechboard.submissions.contest.voiding import void_submission
from speechboard.teams import inquiries
from speechboard.teams.models import Download
from speechboard.teams.registration import create_team
from speechboard_scoring.task import task_names
from tests.site.admin_form import AdminForm
from tests.site.cast import QUESTIONS, ask, change, data_file, drain, edit, failed, file, make_phase, person, scored
from tests.site.translated import ZH, in_chinese


def test_each_organizer_reads_the_audit_log_in_their_own_language(challenge, phase, organizer, visit):
    colleague = person("colleague")
    challenge.organizers.add(colleague)
    audit(None, challenge, "Written as plain text.")
    in_chinese(organizer)
    edit(phase, total_quota=3)
    url = reverse("admin:dashboard", args=[challenge.pk])
    chinese, english = visit(organizer).get(url).text, visit(colleague).get(url).text
    assert "total_quota 从 （空） 改为 3" in chinese
    assert "total_quota from empty to 3" in english
    assert "Written as plain text." in chinese


@pytest.mark.parametrize(("listing", "words"), [("teams", "通过 API 列出了队伍"), ("scores", "通过 API 列出了得分")])
def test_a_listing_through_the_api_is_logged_in_the_readers_language(challenge, organizer, visit, listing, words):
    client = visit(in_chinese(organizer))
    assert client.get(f"/api/v1/challenges/{challenge.slug}/{listing}").status_code == 200
    assert words in client.get(reverse("admin:dashboard", args=[challenge.pk])).text


def test_a_deadline_keeps_its_seconds_and_names_its_zone_in_chinese(challenge, phase, organizer):
    change(challenge, time_zone="Asia/Shanghai")
    change(phase, closes_at=datetime(2030, 3, 14, 15, 59, 59, tzinfo=UTC))
    tab = AdminForm(in_chinese(organizer), phase)
    assert "时区：Asia/Shanghai。" in tab.client.get(tab.url).text
    assert tab.save(closes_at_0="2030/03/15").status_code == 302  # as the calendar writes it
    phase.refresh_from_db()
    assert phase.closes_at == datetime(2030, 3, 15, 15, 59, 59, tzinfo=UTC)


# Names that are the same in every language.
NAMES = re.compile(
    r"English|Speechboard|Team [A-Z\d]{6}|Markdown|JSON Lines|JavaScript|Codabench|Python|Open ASR Leaderboard"
    r"|MSP-Podcast|Seed-TTS-eval|Cllr|Pearson|Spearman|Kendall"
    r"|\S+@\S+|[\w-]*[_./:\d][\w./:-]*",
    re.ASCII,
)
ENGLISH_WORD = re.compile(r"\b[A-Z]?[a-z]{2,}\b", re.ASCII)
# Slugs, queues, and the names and values of fields, which the admin shows as a bundle writes them.
IDENTIFIERS = {"cup", "check", "score", "gpu", "zip", "anonymous", "True", "False", "average", "pooled", "groups"}
IDENTIFIERS |= {"key", "eer", "label", "better", "lower", "percent", "true"}
IDENTIFIERS |= {"auto", "item", "legacy", "choice", "words", "tcpwer", "der", "auroc", *task_names()}
# Values, which are typed as they are.
NOT_PROSE = (
    "//script | //code | //pre | //textarea | //select[contains(@name, 'time_zone') or starts-with(@name, 'option_')]"
)


def english_in(page):
    tree = lxml.html.fromstring(page)
    for element in tree.xpath(NOT_PROSE):
        element.drop_tree()
    texts = tree.xpath("//text() | //@title | //@aria-label | //@placeholder | //@data-confirm | //@data-label")
    return {word for text in texts for word in ENGLISH_WORD.findall(NAMES.sub(" ", text))}


def test_the_admin_has_no_english_of_its_own(challenge, organizer, visit):
    change(organizer, language=ZH, is_superuser=True, name="组织者")
    change(challenge, title="杯赛", is_draft=False, overall="mean_rank")
    phase = make_phase(challenge, feedback="scores")
    for row in (phase, phase.task, phase.task.track):
        change(row, title="标题")
    change(question := ask(challenge, "q1", kind="checkbox"), title="问题")
    change(sender := person("sender"), name="队长")
    set_terms(challenge, "条款")
    team = create_team(sender, challenge, "甲队", accepted_terms=1, answers={question.slug: "yes"})
    team.descriptions.create(task=phase.task)
    team.allowances.create(phase=phase)
    void_submission(organizer, scored(sender, phase, "ABCD"), "理由")
    scored(sender, phase, "ABCC")
    scored(sender, phase, file(""))
    change(failed(sender, phase, "ABDD").evaluation, reason="故障")
    add_setup(phase, file(QUESTIONS.replace("q4,D", "q4,C"), "reference.csv"), {})
    drain()
    data_file(challenge, file(QUESTIONS, "leak.csv"))
    Download.objects.create(challenge=challenge, team=team, user=sender, name="leak.csv")
    challenge.announcements.create(title="公告", body="正文")
    challenge.pages.create(slug="p1", title="页面", body="正文")
    edit(challenge, anonymous=True)
    inquiries.publish(
        organizer, inquiries.ask(team.members.get(), "提问", team.submissions.first().pk), "问题", teams_only=True
    )
    inquiries.ask(team.members.get(), "再问")

    browser = visit(organizer)
    urls = [reverse(f"admin:{name}") for name in ("index", "import", "templates")]
    urls += [reverse("admin:dashboard", args=[challenge.pk]), reverse("admin:voids", args=[team.pk])]
    urls += [reverse(f"admin:{name}", args=[challenge.pk]) for name in ("set_up", "mail_teams", "fair_play")]
    urls += [reverse("admin:preview", args=[phase.pk, version]) for version in (1, 2)]
    urls += [reverse("admin:reset_link", args=[team.members.get().pk])]
    for model in admin.site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        urls += [listing, f"{listing}add/"]
        urls += [f"{listing}{row.pk}/{page}/" for row in model.objects.all()[:4] for page in ("change", "delete")]
    urls.remove(f"/admin/accounts/user/{organizer.pk}/delete/")  # it lists Django's own log, which is kept in English
    pages = {url: page.text for url in urls if (page := browser.get(url)).status_code == 200}
    assert len(pages) > 50
    assert {url: words for url, page in pages.items() if (words := english_in(page) - IDENTIFIERS)} == {}


@pytest.mark.parametrize("kind", task_names())
def test_the_options_of_each_task_are_explained_in_chinese(challenge, organizer, visit, kind):
    task = challenge.tracks.create(slug="t", title="赛道").tasks.create(slug="t", title="任务", kind=kind)
    page = visit(in_chinese(organizer)).get(f"/admin/challenges/phase/add/?task={task.pk}").text
    helps = [each.text_content().strip() for each in lxml.html.fromstring(page).find_class("help")]
    assert [text for text in helps if text and text.isascii()] == []
