"""A release adds, renames or drops an option while phases are open."""

import pytest
from pydantic import create_model

from speechboard.challenges.models import Setup
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.workers.sweeper import follow_scorers
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.metrics import Metric, ratio
from speechboard_scoring.tasks.tsa_asr import TsaAsr
from speechboard_scoring.tasks.tsa_asr.statistics import metrics_by
from speechboard_scoring.tasks.tsa_asr.task import TsaAsrOptions
from tests.site.admin_form import AdminForm
from tests.site.cast import drain, edit, file, make_phase, scored

REFERENCE = "s 1 a 0 1 one\n"
THREE_SECONDS_LATE = "s 1 a 3 4 one\n"  # right within the default collar, and wrong within that of the phase


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, "tsa-asr", file(REFERENCE, "ref.stm"), setup={"options": {"collar": 1}})


def tcpwer(user, phase):
    evaluation = scored(user, phase, file(THREE_SECONDS_LATE, "hyp.stm")).evaluation
    return evaluation.metrics["all"]["tcpwer"] if evaluation.metrics else evaluation.status


def options_with(**fields):
    return create_model("Later", __base__=TsaAsrOptions, **fields)


@pytest.fixture
def rename_collar(monkeypatch):
    def release():
        fields = TsaAsrOptions.model_fields.items()
        kept = {name: (field.annotation, field) for name, field in fields if name not in Options.model_fields}
        kept["word_collar"] = kept.pop("collar")
        renamed = create_model("Renamed", __base__=Options, **kept)
        renamed.collar = property(lambda self: self.word_collar)
        monkeypatch.setattr(TsaAsr, "options_type", renamed)

    return release


def test_a_new_option_changes_nothing(phase, owner, monkeypatch):
    signature = phase.active_setup.signature
    monkeypatch.setattr(TsaAsr, "options_type", options_with(regions=(bool, False)))
    follow_scorers()
    assert tcpwer(owner, phase) == 2
    assert Setup.objects.get().signature == signature == TsaAsr().signature(TsaAsr().parse_options({"collar": 1}))
    assert TsaAsr().signature(TsaAsr().parse_options({"regions": True})).endswith("|regions:True")


def test_a_new_option_changes_nothing_where_a_task_signs_them_all(phase, owner, monkeypatch):
    monkeypatch.setattr(TsaAsr, "signed_options", None)
    monkeypatch.setattr(TsaAsr, "options_type", options_with(regions=(bool, False)))
    assert tcpwer(owner, phase) == 2
    assert "regions" not in Setup.objects.get().signature


def test_a_changed_default_does_not_reach_a_setup_or_those_built_on_it(challenge, owner, rival, monkeypatch):
    phase = make_phase(challenge, "tsa-asr", file(REFERENCE, "ref.stm"))
    monkeypatch.setattr(TsaAsr, "options_type", options_with(collar=(float, 1.0)))
    edit(phase, reference=file(REFERENCE, "corrected.stm"))
    drain()
    phase.refresh_from_db()
    assert (phase.active_setup.reference_name, tcpwer(owner, phase)) == ("corrected.stm", 0)


def test_a_new_metric_is_not_computed_for_only_some_rows(phase, owner, monkeypatch):
    added = Metric("new", "New", "", ratio("words", "words"))
    monkeypatch.setattr(TsaAsr, "metrics", lambda *_: [added, *metrics_by("word")])
    monkeypatch.setattr(TsaAsr, "ranking_metric", "new")
    evaluation = scored(owner, phase, file(REFERENCE, "hyp.stm")).evaluation
    assert list(evaluation.metrics["all"]) == ["tcpwer", "cpwer", "der", "tcorcwer"]
    assert evaluation.setup.metrics[0].key == "tcpwer"


def test_a_renamed_option_that_the_task_migrates_changes_nothing(phase, owner, organizer, rename_collar, monkeypatch):
    def migrate(self, values, version):
        if "collar" in values:
            values["word_collar"] = values.pop("collar")
        return values

    rename_collar()
    monkeypatch.setattr(TsaAsr, "migrate_options", migrate)
    assert tcpwer(owner, phase) == 2
    form = AdminForm(organizer, phase)
    assert form.values["option_word_collar"] == "1"
    assert form.save(daily_quota=3).status_code == 302
    assert Setup.objects.count() == 1
    assert TsaAsr().parse_options({"collar": 2}).word_collar == 2


def test_dropping_an_option_that_a_setup_never_set_changes_nothing(challenge, owner, rename_collar):
    phase = make_phase(challenge, "tsa-asr", file(REFERENCE, "ref.stm"))
    rename_collar()
    assert (tcpwer(owner, phase), Setup.objects.count()) == (0, 1)


def test_no_page_needs_the_stored_options_to_be_accepted(challenge, phase, owner, organizer, visit, rename_collar):
    submission = scored(owner, phase, file(THREE_SECONDS_LATE, "hyp.stm"))
    rename_collar()
    follow_scorers()
    drain()
    admin = f"/admin/challenges/challenge/{challenge.pk}"
    pages = [
        *["/", "/challenges/cup/", "/challenges/cup/results/", "/challenges/cup/team/", "/api/v1/phases"],
        *(f"/phases/{phase.pk}/{page}" for page in ("", "submit/", "compare/", "leaderboard.tex", "example")),
        *(f"/submissions/{submission.pk}/{page}" for page in ("", "report/", "report/0/")),
        *(f"{admin}/{page}" for page in ("change/", "dashboard/", "export/bundle.zip", "export/scores.csv")),
        *(f"/admin/challenges/phase/{phase.pk}/{page}" for page in ("change/", "setups/1/")),
        f"/admin/challenges/tracktask/{phase.task_id}/change/",
    ]
    client = visit(organizer)
    assert {page: client.get(page, follow=True).status_code for page in pages} == dict.fromkeys(pages, 200)
    assert "200.00" in visit().get(phase.get_absolute_url()).text
    assert "has no option &quot;collar&quot;" in client.get(f"{admin}/dashboard/").text
    edit(phase, daily_quota=7)
    assert phase.daily_quota == 7


def test_uploads_wait_with_their_slots_until_refused_options_are_mended(phase, owner, rival, organizer, rename_collar):
    scored(rival, phase, file(REFERENCE, "hyp.stm"))
    rename_collar()
    assert tcpwer(owner, phase) == "received"
    edit(phase, option_word_collar="1")
    drain()
    switch(organizer, phase.setups.first())
    drain()
    assert owner.memberships.get().team.submissions.get().evaluation.metrics["all"]["tcpwer"] == 2
