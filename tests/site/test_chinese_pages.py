"""What visitors and participants read in Chinese, and what stays the same in every language."""

import html
import re
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
import yaml
from bs4 import BeautifulSoup
from django.conf import settings
from django.db.models import CharField
from django.db.models.functions import Cast
from django.template.loader import render_to_string
from django.test import Client
from django.urls import resolve
from django.utils import formats

from speechboard.challenges.bundles.importing import apply_bundle
from speechboard.challenges.bundles.opening import open_bundle
from speechboard.challenges.models import (
    Announcement,
    Challenge,
    FaqEntry,
    Page,
    Phase,
    PublishedResult,
    Question,
    Terms,
    Track,
    TrackTask,
)
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.results.boards import caching
from speechboard.results.visibility import may_see_image
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.models import Evaluation
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import create_team
from speechboard.web.archive import archive_files
from speechboard_scoring.messages import Message
from speechboard_scoring.reporting import error_kinds
from tests.site.cast import answers, ask, change, claim, drain, file, person, scored

CHINESE = {"Accept-Language": "zh-CN"}
LABELS = ("aria-label", "title", "alt", "placeholder")
# Transcripts, translations, questions and commands, in whichever language they were written.
DATA = "code, pre, math, .words del, .words ins, .word.correct, .counts dt, .texts dd, p.item-name > strong"
DATA += ", .languages, .facts .nowrap"  # and the names of languages and libraries
WORD = re.compile(r"(?<![\w./-])[A-Za-z][a-z]{2,}(?![\w/@-]|\.\w)", re.ASCII)
NAMES = {"Speechboard", "Markdown", "Kaldi", "Python", "Lines", "zip", "xlsx"}
STRAY_SPACE = re.compile(r"[。，：；？] +[\u4e00-\u9fff]")
PAGES = {"home", "challenge", "page", "data_files", "overview", "board", "comparison", "analysis", "team", "upload"}
PAGES |= {"submission", "report", "report_item", "questions"}


def in_chinese(user=None):
    client = Client(headers=CHINESE)
    if user:
        client.force_login(user)
    return client


def translate(row, **fields):
    row.translations = {"zh-hans": fields}
    row.save()


def faults_of(markup, names=()):
    """English words and stray spaces in what is seen, read out, or shown by a script."""
    page = BeautifulSoup(markup, "html.parser")
    for element in page.select(DATA):
        element.string = "0"
    texts = [*page.stripped_strings, *(each[name] for name in LABELS for each in page.select(f"[{name}]"))]
    for element in page.select("script, [data-confirm], [data-copied], [data-local], [data-countdown]"):
        given = (text for name, text in element.attrs.items() if name.startswith("data-") and name != "data-copy")
        texts += [re.sub(r"\{\w+\}", "", text) for text in given]
    found = {text for text in texts if set(WORD.findall(text)) - NAMES - set(names)}
    for paragraph in page.select("p:not(.empty, .row, .prose p), dd, figcaption"):
        found |= set(STRAY_SPACE.findall(" ".join(paragraph.text.split())))
    return found


def walk(client, start):
    """One page for each route, object and kind of query that links lead to."""
    waiting, seen = deque(start), set()
    while waiting:
        url = waiting.popleft()
        parts = urlsplit(url)
        match = resolve(parts.path)
        which = [value for name, value in match.kwargs.items() if name != "item"]
        kind = (match.view_name, *which, *(name for name, _ in parse_qsl(parts.query) if name != "sort"))
        if match.view_name in PAGES and kind not in seen:
            seen.add(kind)
            response = client.get(url)
            if response.status_code == 200:
                yield match.view_name, url, response.text
                links = re.findall(r'<a [^>]*href="([/?][^"#]*)', response.text)
                waiting += [urljoin(url, html.unescape(link)) for link in links]


def load_demo(name, organizer, paths=None):
    """With two teams, no models, and Chinese for all that the organizers wrote. Gives a member of the first team."""
    folder = settings.RESOURCES / "fixtures" / name
    script = yaml.safe_load((folder / "demo.yaml").read_text())
    uploads = paths or script["uploads"]
    with open_bundle(folder) as bundle:
        for track in bundle.manifest.tracks:
            for task in track.tasks:
                task.phases = [each for each in task.phases if f"{track.slug}/{task.slug}/{each.slug}" in uploads]
                if any(each.options.pop("asr", None) for each in task.phases):
                    task.ranking_metric = {"s2st": "bleu", "tts": "usable"}[task.kind]
        challenge = apply_bundle(bundle, organizer)
    drain()
    for model in (Challenge, Page, Track, TrackTask, Phase, Terms, Announcement, Question, FaqEntry):
        for row in model.objects.all():
            given = row.translations.get("zh-hans", {})
            change(row, translations={"zh-hans": dict.fromkeys(row.TRANSLATED, "文字") | given})
    PublishedResult.objects.update(source="出处", system=Cast("pk", CharField()))
    for login, title in (("heron", "苍鹭"), ("wren", "鹪鹩")):
        user = person(login)
        change(user, name=title)
        create_team(user, challenge, title)
        for phase in Phase.objects.of([challenge]):
            path = folder / "submissions" / login / script["uploads"][phase.path]
            declared = script["teams"][login].get("declares")
            submit(user, phase, file(path.read_bytes(), path.name), "系统", declarations=declared)
    drain()
    for phase in Phase.objects.of([challenge]):
        if phase.path in script.get("revealed", []):
            reveal_now(organizer, phase)
    assert set(Evaluation.objects.values_list("status", flat=True)) == {Status.SCORED}
    return user


# For each demo: the phases that are walked, if not all, and the English of its data.
DEMOS = {
    "smartglasses": (
        ["dialogues/transcription/dev", "dialogues/understanding/dev", "dialogues/transcription/test"],
        "acoustic semantic joint",
    ),
    "fourtasks": (None, "Recording recording street studio telephone Cllr"),
    "labels": (None, "angry contempt disgust fear happy neutral sad surprise Pearson Spearman Kendall Cllr"),
    "listening": (None, "Pearson Spearman Eval Voice voice lower higher Signal Listening Synthetic"),
    "stancebench": (None, "Mann Whitney"),
    "steb": (None, "out memory"),
}


@pytest.mark.parametrize("name", DEMOS)
def test_no_page_of_a_demo_has_english_left(organizer, name):
    paths, names = DEMOS[name]
    user = load_demo(name, organizer, paths)
    pages = list(walk(in_chinese(user), ["/"]))
    assert {"board", "comparison", "team", "upload", "submission", "report"} <= {route for route, _, _ in pages}
    found = {fault: url for _, url, page in pages for fault in faults_of(page, names.split())}
    assert not found, "\n".join(f"{url}: {fault}" for fault, url in found.items())


def test_the_walk_notices_english_and_stray_spaces(client):
    assert "Skip to the content" in faults_of(client.get("/").text)
    assert faults_of('<p>好。 好。</p><a title="Sort">好</a><script data-lost="It broke">') == {
        "。 好",
        "Sort",
        "It broke",
    }


def test_pages_around_a_submission_have_no_english_left(challenge, phase, owner, stranger):
    for row in (challenge, phase.task.track, phase.task, phase):
        translate(row, title="文字")
    translate(ask(challenge, "agrees", kind="checkbox", required=True), title="同意")
    change(phase, daily_quota=5, total_quota=9)
    client, team = in_chinese(owner), challenge.teams.get()
    sent = [
        scored(owner, phase, file("id,answer\nq1,A\nq9,B\n")),
        scored(owner, phase, "ABC", check_only=True),
        submit(owner, phase, answers("ABCD")),
    ]
    claim("check").move(Status.QUEUED, queue="score")
    stage = {"stage": Message("Scoring sessions"), "stage_done": 1, "stage_total": 2}
    claim("score").write(**stage, stage_began_at=sent[0].received_at)
    pages = [client.get(each.get_absolute_url()) for each in sent]
    pages += [client.get(f"/phases/{phase.pk}/submit/"), client.post(f"/phases/{phase.pk}/submit/")]
    pages += [client.get("/challenges/cup/team/"), in_chinese(stranger).get("/challenges/cup/team/")]
    pages += [in_chinese().get(url) for url in ("/", "/challenges/cup/", "/challenges/cup/downloads/")]
    pages += [in_chinese(each).get(team.invitation_path) for each in (None, stranger)]
    pages += [client.get(team.invitation_path.replace(team.invitation, "gone")), client.get("/nowhere/")]
    assert [page.status_code for page in pages].count(404) == 2
    assert "<progress" in pages[2].text
    assert [found for page in pages if (found := faults_of(page.text, ["Team", "owner"]))] == []


def test_a_hostile_name_stays_text(challenge, phase, owner, rival):
    name = '<i>"{team}%(team)s'
    change(challenge.teams.get(name="Team owner"), name=name)
    scored(rival, phase, "DDDD")
    scored(owner, phase, "ABCA", system_name=name)
    pages = {url: page for _, url, page in walk(in_chinese(owner), ["/", f"/phases/{phase.pk}/?q=<i>"])}
    pages["join"] = in_chinese().get(challenge.teams.get(name=name).invitation_path).text
    assert [url for url, page in pages.items() if "<i>" in page or "&amp;lt;" in page] == []
    assert all(html.escape(name) in pages[url] for url in ("/", "join", phase.get_absolute_url()))


def test_one_rebuild_of_a_board_serves_both_languages(client, phase, owner, organizer, monkeypatch):
    scored(owner, phase, "ABCA")
    scored(organizer, phase, "AAAA")
    built, build = [], caching.build_board
    monkeypatch.setattr(caching, "build_board", lambda access: built.append(access) or build(access))
    urls = [phase.get_absolute_url(), "/challenges/cup/results/"]
    chinese, english = ("".join(each.get(url).text for url in urls) for each in (in_chinese(), client))
    assert len(built) == 1
    assert all(word in chinese for word in ("准确率", "组织者", "暂定", "未命名（基线）"))
    assert not re.search(r"[\u4e00-\u9fff]", english.replace("简体中文", ""))


def test_a_declared_choice_shows_its_label_and_is_stored_as_its_value(challenge, phase, owner):
    question = ask(challenge, "data", "submission", "choice", ["open", "closed"], is_public=True)
    translate(question, title="数据", choices="开放\n受限")
    client = in_chinese(owner)
    assert '<option value="closed">受限<' in client.get(f"/phases/{phase.pk}/submit/").text
    sent = scored(owner, phase, "ABCA", declarations={"data": "closed"})
    page = BeautifulSoup(client.get(phase.get_absolute_url(), {"where.data": "closed"}).text, "html.parser")
    shown = [page.select_one(each).text for each in ("td.declared", "option[selected][value=closed]", ".notice strong")]
    assert shown == ["受限", "受限", "数据：受限"]
    assert "<dd>受限</dd>" in client.get(sent.get_absolute_url()).text


def test_a_table_is_the_same_file_in_both_languages(client, challenge, phase, owner, organizer):
    change(challenge, overall="mean_rank")
    change(phase, overall_weight=1)
    for row in (challenge, phase.task.track, phase.task, phase):
        row.translations = {"zh-hans": {"title": "文字"}, "en": {"title": "Not the base"}}
        row.save()
    scored(owner, phase, "ABCA")
    scored(organizer, phase, "AAAA")
    pages = [in_chinese().get(url).text for url in (phase.get_absolute_url(), "/challenges/cup/results/")]
    links = re.findall(r'href="([^"]+\.(?:csv|json|md|tex))"', "".join(pages))
    assert len(links) == 12
    assert "XeLaTeX" not in "".join(pages)
    for link in links:
        content = in_chinese().get(link).getvalue()
        assert content == client.get(link).getvalue()
        assert not re.search(r"[\u4e00-\u9fff]|Not the base", content.decode())


def test_a_table_of_an_analysis_is_the_same_file_in_both_languages(client, organizer):
    load_demo("stancebench", organizer)
    page = in_chinese().get(f"/phases/{Phase.objects.get().pk}/analysis/", follow=True).text
    for link in map(html.unescape, re.findall(r'href="([^"]+\.(?:csv|tex)\?[^"]*)"', page)[:2]):
        content = in_chinese().get(link).getvalue()
        assert content == client.get(link).getvalue() and "：" not in content.decode()
    assert "苍鹭：系统" in page and ".tex?" in page


def test_charts_are_labelled_in_the_readers_language(phase, owner, monkeypatch):
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    translate(phase.task, title="问答")
    scored(owner, phase, "ABCA")
    timeline = BeautifulSoup(in_chinese().get(phase.get_absolute_url()).text, "html.parser").select_one(".timeline")
    assert re.search(r"\d+月\d+日", timeline.select("text")[-1].text)
    texts = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: texts.extend(figure.findobj(Text)))
    in_chinese().get(f"/phases/{phase.pk}/charts/progress.svg")
    for wanted in ("问答", "最佳得分.准确率", "提交时间", r"\d+月\d+日", "签名"):
        assert any(re.search(wanted, text.get_text()) for text in texts), wanted


def test_a_decimal_comma_stays_out_of_drawings(monkeypatch):
    real = formats.get_format
    monkeypatch.setattr(formats, "get_format", lambda name, *a, **k: "," if "DECIMAL" in name else real(name, *a, **k))
    bar = {"x": 1.5, "y": 1.5, "width": 1.5, "height": 1.5, "count": 1}
    point = {"x": 1.5, "y": 1.5}
    curve = {"curve": "0,0", "grid": [point], "eer": point, "best": point}
    drawings = [
        render_to_string("reports/parts/error_kinds.html", {"data": error_kinds({"deletions": 1, "insertions": 2}, 7)}),
        render_to_string("reports/parts/time_kinds.html", {"data": {"kinds": [{"share": 1.5}]}}),
        render_to_string("reports/parts/histogram.html", {"histogram": {"bars": [bar]}}),
        render_to_string("reports/verification.html", {"data": curve, "submission": {"pk": 1}}),
    ]
    assert "14,29" in drawings[0]
    assert not re.findall(r' (?:c?[xy]|d|width|height)="[^"]*,', "".join(drawings))


def test_an_image_that_only_a_translation_names_can_be_seen(client, challenge):
    visitor = client.get("/").wsgi_request.user
    translate(challenge.pages.create(slug="a", title="A", body="Text"), body="![](plan-zh.png)")
    translate(challenge.pages.create(slug="b", title="B", body="Text", teams_only=True), body="![](key-zh.png)")
    assert [may_see_image(visitor, challenge, name) for name in ("plan-zh.png", "key-zh.png")] == [True, False]


def test_an_archive_is_in_the_language_that_is_asked_for(challenge, phase):
    for row in (challenge, phase.task.track, phase.task, phase):
        translate(row, title="文字")
    pages = [content.decode() for name, content in archive_files(challenge, "zh-hans") if name.endswith(".html")]
    assert len(pages) == 4
    for page in pages:
        assert 'lang="zh-Hans"' in page and "归档于" in page and "English" not in page
        assert not faults_of(page)
    with pytest.raises(Refused, match="no pages"):
        archive_files(challenge, "xx")
