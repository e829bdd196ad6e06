import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from speechboard.challenges.images import put_image
from speechboard.challenges.models import Challenge, Orphan
from speechboard.submissions.contest.choices import choose
from speechboard.submissions.contest.voiding import void_submission
from speechboard.submissions.deleting import delete_challenge
from speechboard.submissions.uploads.resumable import begin
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.answers import change_answers
from speechboard.teams.descriptions import hand_in
from speechboard.teams.registration import membership_of
from speechboard.workers import handlers, runner
from tests.site import cast
from tests.site.cast import answers, ask, data_file, drain, file, make_challenge, make_phase, scored, stored_files


def fill(challenge):
    phase = make_phase(challenge, "tsa-asr", file("s1 1 A 0 1 hello\n", "ref.stm"), feedback="none")
    user = cast.member(f"of-{challenge.slug}", challenge)
    ask(challenge, "agreement", kind="file")
    ask(challenge, "card", "submission", "file")
    change_answers(membership_of(user, challenge), {"agreement": file("signed")})
    hand_in(membership_of(user, challenge), file("%PDF-1.7"), [phase.task])
    sent = scored(user, phase, file("s1 1 A 0 1 hi\n", "a.stm"), declarations={"card": file("card")})
    choose(sent, "primary")
    void_submission(challenge.organizers.get(), sent, "Copied.")
    put_image(challenge, file("image", "a.png"))
    data_file(challenge, file("data"), audience="track", track=phase.task.track)
    return begin(user, phase, 10, "part", False, {})


def counts():
    Orphan.objects.exclude(spared_until=None).delete()  # every upload leaves one for a day
    owned = (
        model for label in ("challenges", "teams", "submissions") for model in apps.get_app_config(label).get_models()
    )
    return {model.__name__: model.objects.count() for model in owned}


def test_challenge_goes_with_all_its_rows_and_files_and_no_others(challenge, organizer, visit):
    fill(make_challenge("other", organizer))
    files, rows = stored_files(), counts()
    rows["Challenge"] -= 1
    partial = fill(challenge)
    assert len(stored_files() - files) > 8
    visit(organizer).post(f"/admin/challenges/challenge/{challenge.pk}/delete/", {"title": "Cup"})
    assert (stored_files(), counts(), partial.path.exists()) == (files, rows, False)


@pytest.mark.parametrize("form", [{"post": "yes"}, {"title": "cup"}])
def test_nothing_goes_without_the_title(challenge, organizer, visit, form):
    page = visit(organizer).post(f"/admin/challenges/challenge/{challenge.pk}/delete/", form)
    assert ("Nothing was deleted" in page.text, Challenge.objects.count()) == (True, 1)


def test_only_its_organizers_delete_it(challenge, visit):
    make_challenge("other", other := cast.person("other"))
    assert visit(other).post(f"/admin/challenges/challenge/{challenge.pk}/delete/", {"title": "Cup"}).status_code == 404


def test_deleted_phase_takes_its_reference_along(phase, organizer, visit):
    key = phase.active_setup.reference_key
    visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/delete/", {"post": "yes"})
    assert key not in stored_files()


def test_files_go_once_the_storage_is_back(challenge, phase, organizer, monkeypatch):
    def down(key):
        raise OSError

    key = phase.active_setup.reference_key
    delete_challenge(organizer, challenge, "Cup")
    with monkeypatch.context() as outage:
        outage.setattr(default_storage, "delete", down)
        with pytest.raises(OSError):
            stored_files()
    assert key not in stored_files()


def test_worker_that_is_scoring_it_leaves_nothing(challenge, organizer, owner, monkeypatch):
    files = stored_files()
    submit(owner, make_phase(challenge), answers("ABCD"))
    runner.run_next("check")
    store_bytes = handlers.store_bytes

    def delete_first(folder, content):
        if folder == "draws":
            delete_challenge(organizer, challenge, "Cup")
        return store_bytes(folder, content)

    monkeypatch.setattr(handlers, "store_bytes", delete_first)
    drain()
    assert (Challenge.objects.exists(), stored_files()) == (False, files)
