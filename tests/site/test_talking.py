"""Mail to chosen teams, their questions, the FAQ, and what they are told of extensions."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import FaqEntry, Phase
from speechboard.teams.mailings import chosen_teams
from speechboard.teams.models import Inquiry, Mail
from speechboard.teams.outbox import send_due_mail
from speechboard.teams.registration import create_team, team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import change, describe, edit, file, member, person, scored

QUESTIONS_PAGE = "/challenges/cup/questions/"
LETTER = {"audience": "all", "subject": "New data", "text": "It is <b>out</b> {now}."}


@pytest.fixture(autouse=True)
def _with_mail(settings):
    settings.SENDS_MAIL = True


def write(client, challenge, **fields):
    return client.post(reverse("admin:mail_teams", args=[challenge.pk]), LETTER | fields)


def test_each_audience_has_just_its_teams(challenge, phase, owner, rival, visit):
    second = challenge.tracks.create(slug="two", title="Two")
    create_team(person("other"), challenge, "Team other", tracks=[second])
    for name, status in (("waiting", "pending"), ("out", "disqualified")):
        change(team_of(member(name, challenge), challenge), status=status)
    scored(owner, phase, "ABCD")
    scored(rival, phase, file("junk"))
    scored(rival, phase, "ABCD", check_only=True)

    def names(audience, track=None, with_waiting=False):
        return [team.name[5:] for team in chosen_teams(challenge, audience, track, with_waiting=with_waiting)]

    assert names("all") == ["owner", "rival", "other"]
    assert names("all", with_waiting=True) == ["owner", "rival", "other", "waiting"]
    assert names("all", phase.task.track) == ["owner", "rival"]
    assert names("without_submission") == ["rival", "other"]
    assert names("without_submission", second) == ["owner", "rival", "other"]
    assert names("without_description") == []
    change(challenge, requires_description=True)
    describe(visit(owner))
    assert names("without_description") == ["rival"]
    change(team_of(owner, challenge).descriptions.get(), state="returned")
    assert names("without_description") == ["owner", "rival"]


def test_a_mail_goes_out_once_as_it_was_previewed(challenge, organizer, owner, rival, visit, mailoutbox):
    change(challenge, contact_email="chairs@example.org")
    change(rival, language="zh-hans")
    browser, chinese = visit(organizer), {"translations.zh-hans.text": "数据已发布。"}
    page = write(browser, challenge, **chinese)
    assert "It is &lt;b&gt;out" in page.text and "数据已发布" in page.text and not Mail.objects.exists()

    token = page.context["mailing"].token
    assert write(browser, challenge, send=token, **chinese).status_code == 302
    assert "was not sent again" in write(browser, challenge, send=token, **chinese).text
    send_due_mail()
    assert [(mail.to, mail.body) for mail in mailoutbox] == [
        ([user.email], previewed.body)
        for user, previewed in zip((owner, rival), page.context["previews"].values(), strict=True)
    ]
    assert {(mail.subject, *mail.reply_to) for mail in mailoutbox} == {("[Cup] New data", "chairs@example.org")}
    assert str(challenge.audit_entries.first()).startswith(
        'Mailed "New data" to: Team owner, Team rival.\nIt is <b>out</b> {now}.'
    )


def test_a_preview_that_is_out_of_date_sends_nothing(challenge, organizer, owner, visit, settings):
    browser = visit(organizer)
    token = write(browser, challenge).context["mailing"].token
    assert "Check this new preview" in write(browser, challenge, send=token, text="Edited").text
    member("newcomer", challenge)
    page = write(browser, challenge, send=token)
    assert "Check this new preview" in page.text and "Team newcomer" in page.text

    settings.SENDS_MAIL = False
    page = write(browser, challenge, send=page.context["mailing"].token)
    assert "owner@example.org" in page.text and "Send the mail" not in page.text
    assert not Mail.objects.exists()


def test_a_private_answer_reaches_its_team_alone(challenge, phase, organizer, owner, rival, visit):
    sent = scored(owner, phase, "ABCA")
    Mail.objects.all().delete()
    for _ in range(2):
        visit(owner).post(QUESTIONS_PAGE, {"text": "Why <i>75</i>?", "submission": sent.pk})
    inquiry = Inquiry.objects.get()
    assert inquiry.submission == sent
    edit(inquiry, answer="Because of **q4**.")

    assert list(Mail.objects.order_by("id").values_list("recipient", flat=True)) == [organizer.email, owner.email]
    assert not Mail.objects.filter(body__regex="Why|q4").exists()
    page = visit(owner).get(QUESTIONS_PAGE).text
    assert "Why &lt;i&gt;75" in page and "<strong>q4</strong>" in page
    assert not any("q4</strong>" in visit(user).get(QUESTIONS_PAGE).text for user in (None, rival))


def test_a_question_needs_a_team_and_its_own_submission_and_has_a_limit(phase, owner, rival, stranger, visit):
    theirs, browser = scored(rival, phase, "ABCA"), visit(owner)
    assert "What?" in browser.post(QUESTIONS_PAGE, {"text": "What?", "submission": theirs.pk}).text
    for user in (None, stranger):
        visit(user).post(QUESTIONS_PAGE, {"text": "What?"})
    assert not Inquiry.objects.exists()

    change(team_of(owner, phase.challenge), status="disqualified")
    pages = [browser.post(QUESTIONS_PAGE, {"text": f"Appeal {number}"}) for number in range(11)]
    assert Inquiry.objects.count() == 10 and "Appeal 10</textarea>" in pages[-1].text


@pytest.mark.parametrize(("readers", "is_public"), [("teams", False), ("everyone", True)])
def test_an_answer_is_published_without_the_teams_name(organizer, owner, rival, visit, readers, is_public):
    visit(owner).post(QUESTIONS_PAGE, {"text": "We are TEAM  OWNER. May we use a dictionary?"})
    tab, stale = (AdminForm(organizer, Inquiry.objects.get()) for _ in range(2))
    assert "The FAQ would show: Team owner" in tab.save(answer="Yes, any.", readers=readers).text
    assert not FaqEntry.objects.exists()
    assert tab.save(public_question="May we use a dictionary?").status_code == 302
    stale.save_and_agree(answer="Yes, any.", readers="everyone")
    edit(Inquiry.objects.get(), answer="Yes, and in private: more.")

    page = visit(rival).get(QUESTIONS_PAGE).text
    assert page.count("Yes, any.") == 1 and "owner" not in page.lower() and "in private" not in page
    assert ("dictionary" in visit().get(QUESTIONS_PAGE).text) == is_public


def test_a_team_hears_of_an_extension_and_the_log_has_its_values(challenge, phase, organizer, owner, rival):
    deadline = datetime(2031, 3, 14, 12, tzinfo=UTC)
    change(phase, closes_at=deadline)
    team = team_of(owner, challenge)

    def save(**fields):
        Mail.objects.all().delete()
        challenge.audit_entries.all().delete()
        assert (
            AdminForm(organizer, team)
            .save_and_agree(**{f"allowances-{name}": value for name, value in fields.items()})
            .status_code
            == 302
        )
        assert set(Mail.objects.values_list("recipient", flat=True)) <= {owner.email}
        return "".join(Mail.objects.values_list("body", flat=True)), " ".join(map(str, challenge.audit_entries.all()))

    new = {"0-phase": phase.pk, "0-extra_submissions": 2, "0-closes_at_0": "2031-03-15", "0-closes_at_1": "12:00"}
    mail, log = save(TOTAL_FORMS=1, **new)
    assert "until 15 Mar 2031, 12:00 UTC" in mail and "from 0 to 2" in mail
    assert "closes_at from empty to 2031-03-15 12:00:00 UTC" in log and "extra_submissions from" in log
    assert save() == ("", "")
    mail, log = save(**{"0-closes_at": deadline + timedelta(hours=1)})
    assert "until 14 Mar 2031, 13:00 UTC" in mail and "extra" not in mail
    assert "from 2031-03-15 12:00:00 UTC to 2031-03-14 13:00:00 UTC" in log
    mail, log = save(**{"0-DELETE": "on"})
    assert "no longer has an extension" in mail and "Its deadline is 14 Mar 2031, 12:00 UTC" in mail
    assert "closes_at from 2031-03-14 13:00:00 UTC to empty" in log and "extra_submissions from 2 to empty" in log


def test_the_log_has_the_values_of_fields_that_are_no_columns(challenge, phase, organizer):
    edit(challenge, organizer_emails=f"{organizer.email} {person('colleague').email}")
    edit(phase, option_average="groups")
    log = " ".join(map(str, challenge.audit_entries.all()))
    assert "colleague@example.org" in log and "option_average from empty to groups" in log


def test_the_log_shows_where_long_values_differ(challenge):
    people = [person(f"reviewer-with-a-long-address-{number}").email for number in range(4)]
    for count, rule in ((3, "allowed"), (4, "forbidden")):
        edit(
            challenge, reviewer_emails=" ".join(people[:count]), terms_text="Be fair. " * 20 + f"Other data is {rule}."
        )
    last = str(challenge.audit_entries.filter(action__startswith="Changed").first())
    assert (
        (last.count(people[2]), last.count(people[3])) == (2, 1)
        and "is allowed. to" in last
        and "is forbidden." in last
    )


def test_a_bundle_carries_the_configuration_and_no_question(challenge, phase, organizer, owner, visit, tmp_path):
    about = {
        "contact_email": "chairs@example.org",
        "citation": "@misc{a, title={A}}",
        "erase_at": datetime(2040, 1, 1, tzinfo=UTC),
    }
    change(challenge, **about)
    change(phase, is_benchmark=True, participants_only=True, daily_quota=1)
    challenge.faq.create(
        question="Two\r\nlines?", answer="Yes", teams_only=True, translations={"zh-hans": {"answer": "是"}}
    )
    visit(owner).post(QUESTIONS_PAGE, {"text": "In private"})
    export_bundle(challenge, content := io.BytesIO())
    (bundle := tmp_path / "bundle.zip").write_bytes(content.getvalue())
    faq = list(challenge.faq.values("question", "answer", "teams_only", "translations"))

    assert import_bundle(bundle, organizer).faq.count() == 1
    change(challenge.faq.get(), question="Reworded")
    change(challenge, erase_at=about["erase_at"] - timedelta(days=1))
    with pytest.raises(NeedsConsent, match=r"(?s)told the earlier date.*bring back what was taken out"):
        import_bundle(bundle, organizer)
    change(challenge, slug="old")
    copy = import_bundle(bundle, organizer)
    assert {name: getattr(copy, name) for name in about} == about
    assert list(copy.faq.values(*faq[0])) == faq and Inquiry.objects.count() == 1
    assert list(Phase.objects.of([copy]).values_list("is_benchmark", "participants_only")) == [(True, True)]
