import pytest
from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.core.exceptions import ValidationError
from django.core.management import call_command

from speechboard.challenges.models import Challenge
from speechboard.challenges.setups import add_setup
from speechboard.web.admin import dashboard
from speechboard.web.admin.scoped import PATH_TO_CHALLENGE, ScopedAdmin
from tests.site.admin_form import AdminForm
from tests.site.cast import QUESTIONS, drain, file, make_challenge, make_phase, person, scored


def phase_form(phase, **fields):
    return {
        "title": phase.title,
        "slug": phase.slug,
        "feedback": phase.feedback,
        "counting": "best",
        "overall_weight": 0,
    } | fields


def test_participant_is_kept_out(owner, visit):
    assert visit(owner).get("/admin/", follow=True).status_code == 403


def test_only_an_organizer_without_a_challenge_is_told_so(challenge, organizer, visit):
    assert "You have no challenge yet" in visit(person("new", is_staff=True)).get("/admin/").text
    for url in ("/admin/", "/admin/challenges/", "/admin/teams/", "/admin/submissions/"):
        page = visit(organizer).get(url)
        assert (page.status_code, "You have no challenge yet" in page.text) == (200, False), url


def test_organizer_has_no_rights_in_another_challenge(phase, owner, organizer, visit):
    submission, other = scored(owner, phase, "ABCD"), person("other", is_staff=True)
    make_challenge("elsewhere", other)
    for row in (phase.challenge, phase.task.track, phase.task, phase, submission.team, submission):
        listing = f"/admin/{row._meta.app_label}/{row._meta.model_name}/"
        assert visit(organizer).get(f"{listing}{row.pk}/change/").status_code == 200
        assert visit(other).get(f"{listing}{row.pk}/change/").status_code == 302
        assert row in visit(organizer).get(listing).context["cl"].result_list
        assert row not in visit(other).get(listing).context["cl"].result_list
    reference = f"/admin/challenges/phase/{phase.pk}/setups/1/reference"
    assert visit(organizer).get(reference).getvalue() == QUESTIONS.encode()
    assert visit(other).get(reference).status_code == 404
    added = visit(other).post("/admin/challenges/phase/add/", phase_form(phase, task=phase.task_id, slug="mine"))
    assert ("to which task?" in added.text, phase.task.phases.count()) == (True, 1)


def test_lists_take_only_their_declared_filters(organizer, challenge, visit):
    url = "/admin/submissions/submission/"
    assert (
        visit(organizer).get(url, {"team__challenge__id__exact": challenge.pk, "status": "failed"}).status_code == 200
    )
    assert visit(organizer).get(url, {"user__password__startswith": "m"}).status_code == 400


@pytest.mark.django_db(transaction=True)
def test_faults_of_a_reference_are_shown_and_the_old_one_stays(phase, organizer, visit):
    url, client = f"/admin/challenges/phase/{phase.pk}/change/", visit(organizer)
    client.post(url, phase_form(phase, reference=file("id,answer\nq1,A\nq1,B\n", "new.csv")))
    drain()
    assert "new.csv, line 3" in client.get(url).text
    phase.refresh_from_db()
    assert phase.active_setup.version == 1


def test_task_cannot_rank_by_a_metric_that_it_lacks(phase):
    phase.task.ranking_metric = "tcpwer"
    with pytest.raises(ValidationError, match="Choose from: accuracy"):
        phase.task.full_clean()


def test_migrations_match_the_models(settings):
    settings.MIGRATION_MODULES = {}  # `make test-fast` hides them.
    call_command("makemigrations", check=True, dry_run=True)


def test_slug_of_a_sibling_is_a_form_error(challenge, phase, organizer, visit):
    make_phase(challenge, slug="test")
    page = visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/change/", phase_form(phase, slug="test"))
    assert "already exists" in page.text


def test_saving_a_challenge_leads_to_its_outline(challenge, organizer):
    form = AdminForm(organizer, challenge)
    assert form.save().url == form.url
    page = form.client.get(form.url)
    assert f"/admin/challenges/track/add/?challenge={challenge.pk}" in page.text


@pytest.mark.parametrize(
    ("kind", "reference", "options"),
    [
        ("tsa-asr", "An STM file", "The default (0.25)"),
        ("slu", "each question", "The default (pooled)"),
        ("s2st", "wav_path", "The default (0.2, 0.4)"),
        ("stance", "category_a", "The default (roles)"),
    ],
)
def test_new_phase_says_what_its_kind_takes(challenge, organizer, visit, kind, reference, options):
    task = challenge.tracks.create(slug="one", title="One").tasks.create(slug="task", title="Task", kind=kind)
    page = visit(organizer).get("/admin/challenges/phase/add/", {"task": task.pk}).text
    assert reference in page
    assert options in page


def test_ranking_metric_is_picked_by_its_label_and_an_unlisted_one_is_kept(challenge, organizer, visit):
    track = challenge.tracks.create(slug="one", title="One")
    task = track.tasks.create(slug="task", title="Task", kind="s2st", ranking_metric="slc_0.3")
    page = visit(organizer).get(f"/admin/challenges/tracktask/{task.pk}/change/").text
    assert '<option value="asr_bleu">ASR-BLEU</option>' in page
    assert '<option value="slc_0.3" selected>' in page
    assert 'value="duration_ratio"' not in page.partition('name="ranking_metric"')[2].partition("</select>")[0]


def test_date_without_a_time_asks_for_one(phase, organizer, visit):
    form = phase_form(phase, closes_at_0="2030-03-14")
    assert "as in 23:59" in visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/change/", form).text


def test_faults_of_a_reference_go_once_it_is_mended(phase, organizer, visit):
    for content in ("id,answer\nq1,A\nq1,B\n", QUESTIONS):
        add_setup(phase, file(content, "new.csv"), options={})
        drain()
        page = visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/change/").text
        assert ("new.csv, line 3" in page) == ("have it checked again" in page) == (content != QUESTIONS)


def test_dashboard_follows_a_check_and_offers_no_reveal_before_it(phase, organizer, visit):
    add_setup(phase.task.phases.create(slug="test", title="Test", feedback="none"), file(QUESTIONS), options={})
    url = f"/admin/challenges/challenge/{phase.challenge.pk}/dashboard/"
    before = visit(organizer).get(url).text
    drain()
    after = visit(organizer).get(url).text
    assert ("hx-trigger" in before, "Reveal now" in before) == (True, False)
    assert ("hx-trigger" in after, "Reveal now" in after) == (False, True)


def test_approving_is_the_first_action_on_teams_and_deleting_the_last(owner, organizer, visit):
    form = visit(organizer).get("/admin/teams/team/").context["action_form"]
    assert [name for name, _ in form.fields["action"].choices] == ["", "approve", "decline", "delete_selected"]


def test_every_model_in_the_admin_declares_a_path_that_ends_at_its_challenge():
    scoped = [each for each in admin.site._registry.values() if isinstance(each, ScopedAdmin)]
    shown = {each.model for each in scoped} | {inline.model for each in scoped for inline in each.inlines}
    assert len(shown) > 15 and shown <= PATH_TO_CHALLENGE.keys()
    for model in PATH_TO_CHALLENGE.keys() - {Challenge}:
        steps = get_fields_from_path(model, PATH_TO_CHALLENGE[model])
        assert steps[-1].related_model is Challenge and not any(step.null for step in steps)


def test_new_rows_of_one_save_get_slugs_that_differ(challenge, organizer):
    tab = AdminForm(organizer, challenge)
    rows = {
        "tracks-0-title": "ASR 赛道一",
        "tracks-1-title": "ASR 赛道二",
        "tracks-2-title": "B",
        "tracks-2-slug": "asr-2",
    }
    assert "#id_tracks-" not in tab.page.text  # Django's script would fill in "asr" twice.
    assert tab.save(**rows, **{"tracks-TOTAL_FORMS": 3}).status_code == 302
    assert list(challenge.tracks.values_list("slug", flat=True)) == ["asr", "asr-3", "asr-2"]


def test_dashboard_polls_if_a_check_ends_while_it_is_rendered(challenge, phase, organizer, visit, monkeypatch):
    add_setup(phase.task.phases.create(slug="test", title="Test"), file(QUESTIONS), options={})
    line = dashboard._phase_line
    monkeypatch.setattr(dashboard, "_phase_line", lambda each: drain() or line(each))
    url = f"/admin/challenges/challenge/{challenge.pk}/dashboard/"
    assert ["hx-get" in visit(organizer).get(url).text for _ in range(2)] == [True, False]
