"""The page that takes a draft to its publication, and its previews."""

from datetime import UTC, datetime

import lxml.html
import pytest
from django.urls import reverse

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, Phase, Track
from speechboard.challenges.terms import set_terms
from speechboard.core.errors import OverLimit
from speechboard.submissions.uploads.resumable import begin
from speechboard.teams.models import Team
from tests.site.admin_form import AdminForm
from tests.site.cast import ENOUGH_TO_SPLIT, QUESTIONS, change, drain, file, make_challenge, make_phase, person, scored

DEADLINE = datetime(2031, 3, 14, 23, 59, 59, tzinfo=UTC)


def set_up_page(organizer, challenge):
    return AdminForm(organizer, None, reverse("admin:set_up", args=[challenge.pk]))


def of(phase, **fields):
    return {f"phase-{phase.pk}-{name}": value for name, value in fields.items()}


@pytest.fixture
def draft(challenge, phase):
    change(challenge, is_draft=True)
    return challenge


@pytest.fixture
def hidden(phase):
    return phase.task.phases.create(slug="test", title="Test", feedback="none")


def test_one_save_sets_the_zone_the_dates_and_a_reference(draft, organizer, hidden):
    given = of(hidden, closes_at=DEADLINE, reference=file(ENOUGH_TO_SPLIT), feedback="scores", private_share=0.5)
    page = set_up_page(organizer, draft).save_and_agree(**given, **{"challenge-time_zone": "Asia/Tokyo"})
    drain()

    hidden = Phase.objects.get(pk=hidden.pk)
    assert page.status_code == 302 and hidden.challenge.is_draft
    assert hidden.closes_at == DEADLINE.replace(hour=14)
    assert (hidden.feedback, hidden.is_ready, len(hidden.active_setup.private_groups)) == ("scores", True, 5)
    assert "closes_at from empty to 2031-03-14 14:59:59 UTC" in "".join(map(str, draft.audit_entries.all()))
    assert "Phases with your reference: 2 of 2" in set_up_page(organizer, draft).page.text


def test_saving_what_was_not_edited_changes_nothing(draft, organizer, phase):
    change(phase, closes_at=DEADLINE.replace(microsecond=5))
    set_terms(draft, "Terms\non two lines", {"zh-hans": "条款"})
    draft.pages.create(slug="a", title="A", body="One\ntwo", translations={"zh-hans": {"title": "甲", "body": "文"}})
    before = (
        list(Phase.objects.values("closes_at", "active_setup")),
        list(draft.pages.values()),
        draft.audit_entries.count(),
    )

    assert set_up_page(organizer, draft).save().status_code == 302
    assert before == (
        list(Phase.objects.values("closes_at", "active_setup")),
        list(draft.pages.values()),
        draft.audit_entries.count(),
    )
    assert (draft.terms.count(), phase.setups.count()) == (1, 1)


def test_a_new_reference_keeps_the_options_and_the_listed_split(draft, organizer):
    groups = ["q5", "q6", "q7", "q8", "q9"]
    setup = {"options": {"average": "groups"}, "private_groups": groups}
    phase = make_phase(draft, reference=file(ENOUGH_TO_SPLIT), slug="test", feedback="none", setup=setup)
    set_up_page(organizer, draft).save(**of(phase, reference=file(ENOUGH_TO_SPLIT.replace("q1,A", "q1,B"))))

    newest = phase.setups.first()
    assert (newest.version, newest.options, newest.private_groups) == (2, {"average": "groups"}, groups)


def test_one_file_on_a_full_and_a_hidden_phase_is_asked_about(draft, organizer, phase, hidden):
    given = of(phase, reference=file(ENOUGH_TO_SPLIT)) | of(hidden, reference=file(ENOUGH_TO_SPLIT))
    page = set_up_page(organizer, draft).save(**given)

    assert "it shows more of the reference of" in page.text
    assert (phase.setups.count(), hidden.setups.count()) == (1, 0)


def test_an_error_in_one_row_saves_no_other_and_keeps_what_was_typed(draft, organizer, phase, hidden):
    tab = set_up_page(organizer, draft)
    page = tab.save(**of(phase, daily_quota=7), **of(hidden, opens_at=DEADLINE, closes_at=DEADLINE), publish="")

    assert "A phase must close after it opens." in page.text
    assert not Phase.objects.filter(daily_quota=7).exists() and Challenge.objects.get().is_draft
    assert tab.save(**of(hidden, opens_at=None)).status_code == 302
    assert Phase.objects.get(pk=phase.pk).daily_quota == 7


def test_publishing_names_what_is_left_and_needs_a_yes(draft, organizer, hidden, client):
    set_terms(draft, "Replace this text with your own terms.")
    tab = set_up_page(organizer, draft)
    asked = tab.save(publish="").text
    left = ("it has no reference", "it has no deadline", "no contact address", "text is still there")
    assert all(text in asked for text in (*left, "Everyone can see the challenge", "its feedback is full"))
    assert client.get("/challenges/cup/").status_code == 404

    mended = {"challenge-terms_text": "Ours", "challenge-contact_email": "chairs@example.org"}
    page = tab.save(publish="", **mended, **of(hidden, closes_at=DEADLINE))
    asked = " ".join(map(str, page.context["forms"].questions))
    assert [text for text in left if text in asked] == ["it has no reference"]
    assert tab.save(publish="", consent=page.context["consent"]).status_code == 302
    assert "chairs@example.org" in client.get("/challenges/cup/").text
    assert draft.current_terms.text == "Ours"
    assert tab.save(publish="", consent=page.context["consent"]).status_code == 302  # a second click
    assert draft.audit_entries.filter(action="Published the challenge.").count() == 1


def test_a_stale_tab_leaves_a_colleagues_work_and_a_new_phase_alone(draft, organizer, phase):
    tab = set_up_page(organizer, draft)
    change(phase, total_quota=3, daily_quota=2)
    added = phase.task.phases.create(slug="new", title="New", feedback="scores", closes_at=DEADLINE)

    assert "This changed after you opened the page" in tab.save(**of(phase, daily_quota=9)).text
    assert tab.save().status_code == 302
    assert list(Phase.objects.values_list("total_quota", "daily_quota", "closes_at")) == [
        (3, 9, None),
        (None, None, added.closes_at),
    ]


def test_more_references_than_unfinished_uploads_can_wait_for_the_form(draft, organizer, phase):
    for _ in range(8):
        (sent := begin(organizer, None, len(QUESTIONS) + 5, "key.csv", True, {})).path.write_text(f"{QUESTIONS}q5,A\n")
    assert set_up_page(organizer, draft).save(**of(phase, uploaded_reference=sent.pk)).status_code == 302
    assert phase.setups.first().reference_name == "key.csv"

    with pytest.raises(OverLimit):
        for _ in range(6):
            begin(organizer, None, 10, "never-sent.csv", True, {})


def preview(client, challenge, viewer, url=""):
    return client.get(reverse("admin:preview_as", args=[challenge.pk, viewer]), {"page": url})


def test_a_preview_shows_what_each_viewer_will_see_and_nothing_more(draft, organizer, phase, visit, client):
    draft.pages.create(slug="front", title="Front", body="Welcome")
    draft.pages.create(slug="data", title="Data", body="secretlink", teams_only=True)
    set_terms(draft, "Terms to accept")
    change(phase, feedback="none")
    scored(organizer, phase, "ABCA")
    browser, counts = visit(organizer), (User.objects.count(), Team.objects.count())

    seen = {}
    for viewer in ("team", "visitor"):
        waiting = [reverse("admin:preview_as", args=[draft.pk, viewer])]
        while waiting:
            url = waiting.pop()
            seen[url] = page = browser.get(url)
            tree = lxml.html.fromstring(page.text)
            assert page.status_code == 200 and not tree.xpath("//script | //form//button[not(@disabled)]")
            links = [link for link in tree.xpath("//header//a/@href | //main//a/@href") if link.startswith("/")]
            assert all(link.startswith(url.partition("?")[0]) for link in links)
            waiting = [link for link in dict.fromkeys([*waiting, *links]) if link not in seen]
    team, visitor = (
        "".join(page.text for url, page in seen.items() if f"/{each}/" in url) for each in ("team", "visitor")
    )

    assert "secretlink" in team and "Submit for scoring" in team and "Example team" in team
    assert "secretlink" not in visitor and "Submit for scoring" not in visitor and "I accept the terms" in visitor
    assert "Scores are hidden" in team and "75.00" not in team + visitor and "Manage" not in team + visitor
    assert counts == (User.objects.count(), Team.objects.count())
    assert [client.get(url).status_code for url in ("/challenges/cup/", phase.get_absolute_url())] == [404, 404]


def test_a_preview_opens_only_the_pages_of_ones_own_challenge(draft, organizer, visit):
    other = make_challenge("other", outsider := person("outsider"), is_draft=True)
    theirs = (
        other.tracks.create(slug="t", title="T")
        .tasks.create(slug="t", title="T", kind="slu")
        .phases.create(slug="p", title="P")
    )
    for url in ("/challenges/other/", theirs.get_absolute_url(), "/admin/", "/accounts/tokens/", "//[", "/nowhere"):
        assert preview(visit(organizer), draft, "team", url).status_code == 404
    assert preview(visit(outsider), draft, "team").status_code == 404
    assert visit(outsider).post(reverse("admin:set_up", args=[draft.pk])).status_code == 404


def metric_choices(tab):
    return lxml.html.fromstring(tab.page.text).xpath("//select[@name='ranking_metric']//option/@value")


def test_a_tasks_form_lists_each_metric_of_its_own_kind_once(organizer, phase):
    assert metric_choices(AdminForm(organizer, phase.task)) == [
        "",
        *(each.key for each in phase.metrics if each.can_rank),
    ]


def test_empty_slugs_are_made_from_titles_in_any_script(organizer, challenge):
    tracks = {
        "tracks-TOTAL_FORMS": 3,
        "tracks-0-title": "对话",
        "tracks-1-title": "会议",
        "tracks-2-title": "Réunions à 3",
    }
    assert AdminForm(organizer, None, "/admin/challenges/challenge/add/").save(title="Cup", **tracks).status_code == 302
    assert list(Track.objects.values_list("challenge__slug", "slug")) == [
        ("cup-2", each) for each in ("track-1", "track-2", "reunions-a-3")
    ]

    track = Track.objects.first()
    for _ in range(2):
        AdminForm(organizer, None, f"/admin/challenges/tracktask/add/?track={track.pk}").save(title="识别", kind="asr")
    assert list(track.tasks.values_list("slug", flat=True)) == ["asr", "asr-2"]


def test_a_template_needs_only_a_title_and_leads_to_the_set_up_page(organizer, visit):
    page = visit(organizer).post(reverse("admin:templates"), {"template": "starter", "title": "Calls 2031", "slug": ""})
    assert page.url == reverse("admin:set_up", args=[Challenge.objects.get(slug="calls-2031").pk])
