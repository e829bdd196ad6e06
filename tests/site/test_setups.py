"""Making, trying and giving up setups."""

import json

import pytest

from speechboard.challenges.setups import add_setup, discard_setup, replace_reference
from speechboard.core.errors import Refused
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.workers.runner import run_next
from tests.scoring.fake_model_server import FakeServer, Reply
from tests.site.admin_form import AdminForm
from tests.site.cast import QUESTIONS, drain, edit, file, make_phase, scored, zipped

FAULTY = "id,answer\nq1,A\nq1,B\n"
OTHER = QUESTIONS.replace("q1,A", "q1,B")


def decide(client, setup, button):
    return client.post(
        f"/admin/challenges/phase/{setup.phase_id}/setups/{setup.version}/decide", {button: ""}, follow=True
    )


def test_discarded_setup_scores_nothing_and_cannot_be_switched_to(phase, owner, rival, organizer, visit):
    scored(owner, phase, "ABCD")
    setup = add_setup(phase, file(OTHER), {})
    run_next("check")
    assert setup.evaluations.count() == 1
    page = decide(visit(organizer), setup, "discard").text
    assert ("Discarded" in page, "Preview and switch" in page) == (True, False)
    scored(rival, phase, "AAAA")
    visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/setups/2/", {"rescore": ""})
    assert not setup.evaluations.exists()
    with pytest.raises(Refused, match="discarded"):
        switch(organizer, setup)


def test_setup_that_is_discarded_before_its_check_never_goes_live(phase, organizer):
    discard_setup(organizer, add_setup(phase, file(OTHER), {}))
    drain()
    phase.refresh_from_db()
    assert phase.active_setup.version == 1


def test_active_setup_is_not_discarded_from_a_stale_tab(phase, organizer, visit):
    setup = add_setup(phase, file(OTHER), {})
    drain()
    assert "cannot be discarded" in decide(visit(organizer), setup, "discard").text


@pytest.mark.parametrize("is_first", [True, False])
def test_rejected_reference_is_checked_again_only_when_asked(challenge, organizer, visit, is_first):
    phase = make_phase(challenge, reference=file(FAULTY if is_first else QUESTIONS))
    setup = phase.setups.get() if is_first else add_setup(phase, file(FAULTY), {})
    drain()
    edit(phase, daily_quota=3)
    assert phase.setups.first() == setup
    for _ in range(2):
        decide(visit(organizer), setup, "again")
    assert phase.setups.first().version == setup.version + 1


def test_options_build_on_the_setup_that_was_switched_back_to(challenge, owner, organizer):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 1 right\n", "a.stm"))
    first = phase.active_setup
    scored(owner, phase, file("s 1 a 0 1 right\n", "hyp.stm"))
    second = replace_reference(phase, file("s 1 a 0 1 wrong\n", "b.stm"))
    drain()
    for setup in (second, first):
        switch(organizer, setup)
    edit(phase, option_collar="1")
    assert phase.setups.first().reference_name == "a.stm"


def test_reference_that_is_saved_twice_makes_one_setup(phase, organizer):
    tab = AdminForm(organizer, phase)
    for _ in range(2):
        tab.save(reference=file(OTHER))
    assert phase.setups.count() == 2


def speech(ids, **fields):
    return zipped({"rows.jsonl": "".join(json.dumps({"id": each} | fields) + "\n" for each in ids)})


def stance(ids, columns, *values):
    rows = [f"S0,{each},a,b,{','.join(values)}\n" for each in ids]
    return file(f"dimension,prompt_id_unique,a_id,b_id,{columns}\n{''.join(rows)}", "table.csv")


def transcript(ids):
    return file("".join(f"{each} 1 a 0 1 word\n" for each in ids), "turns.stm")


def questions(ids):
    return file("id,answer\n" + "".join(f"{each},A\n" for each in ids))


# By kind: a reference and a perfect submission, each made of the given ids.
FILES = {
    "tsa-asr": (transcript, transcript),
    "slu": (questions, questions),
    "s2st": (
        lambda ids: speech(ids, text="源", translation={"en": "one two three four"}),
        lambda ids: speech(ids, hyp_text="one two three four"),
    ),
    "stance": (
        lambda ids: stance(ids, "category_a,category_b", "warmth", "coldness"),
        lambda ids: stance(ids, "avg_score_a,avg_score_b", "1", "-1"),
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_item_that_a_correction_drops_is_ignored_and_one_never_there_is_not(challenge, owner, rival, organizer, kind):
    reference, submission = FILES[kind]
    track = challenge.tracks.create(slug="one", title="Track one")
    track.tasks.create(slug=kind, kind=kind, title=f"Task {kind}", ranking_metric="bleu" if kind == "s2st" else "")
    phase = make_phase(challenge, kind, reference(["x1", "x2", "bad"]))
    early = scored(owner, phase, submission(["x1", "x2", "bad"]))
    before = early.evaluation.metrics["all"][phase.task.ranking_key]
    corrected = replace_reference(phase, reference(["x1", "x2"]))
    drain()
    switch(organizer, corrected)
    phase.refresh_from_db()

    for evaluation in (corrected.evaluations.get(), scored(rival, phase, submission(["bad", "x1", "x2"])).evaluation):
        assert (evaluation.setup, evaluation.metrics["all"][phase.task.ranking_key]) == (
            corrected,
            pytest.approx(before),
        )
        assert any("taken out of the test set" in finding["message"] for finding in evaluation.findings)
    assert scored(rival, phase, submission(["x1", "typo"])).evaluation.status == "rejected"


def test_correction_may_drop_a_listed_private_group(challenge):
    phase = make_phase(challenge, feedback="scores", setup={"private_groups": ["q3", "q4"]})
    corrected = replace_reference(phase, questions(["q1", "q2", "q3"]))
    drain()
    phase.refresh_from_db()
    assert phase.active_setup == corrected


def test_setup_goes_live_only_once_its_models_answer(challenge, organizer, visit, monkeypatch):
    def serve(request):
        return Reply({"text": "hello"}) if b"recognizer" in request.content else Reply("No such model.", 404)

    with FakeServer(serve) as server:
        monkeypatch.setenv("SPEECHBOARD_ASR_URLS", server.url)
        reference = speech(["u1"], text="源", translation={"en": "hello"})
        phase = make_phase(
            challenge, "s2st", reference, setup={"options": {"asr": "recogniser", "asr_backend": "server"}}
        )
        assert phase.active_setup is None
        page = visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/change/").text
        assert "Option asr is &quot;recogniser&quot;. The speech recognizer is not served" in page

        edit(phase, option_asr="recognizer", option_asr_backend="server")
        run_next("check")
        assert (phase.setups.first().state, phase.locked().active_setup) == ("Waiting for a model worker", None)
        drain()
    phase.refresh_from_db()
    assert phase.active_setup.version == 2


def test_each_model_at_fault_is_named(challenge):
    options = {"asr": "ears", "asr_backend": "server", "captioner": "captioner", "llm": "judge", "comet": "comet"}
    phase = make_phase(
        challenge, "s2st", speech(["u1"], text="源", translation={"en": "hi"}), setup={"options": options}
    )
    assert [each["message"].split()[1] for each in phase.setups.get().findings] == ["asr", "captioner", "llm", "comet"]
