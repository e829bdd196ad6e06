"""The organizers' leads: similar submissions of every kind of task, and similar accounts."""

import io
import itertools
import re
import sys
import zipfile
from datetime import timedelta

import lxml.html
import pytest
import soundfile
import soxr
from allauth.account.models import EmailAddress
from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.challenges.setups import add_setup
from speechboard.core.storage import read_bytes
from speechboard.results.organizer.copies import alike_pairs, coverage
from speechboard.results.organizer.doubles import Reason, likely_doubles
from speechboard.submissions.deleting import delete_challenge
from speechboard.submissions.evaluations import rescoring
from speechboard.submissions.evaluations.copies import look_for_copies
from speechboard.submissions.models import FingerprintJob, Resemblance
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.models import Mail
from speechboard.teams.registration import create_team
from speechboard.workers.runner import run_next
from speechboard_scoring.task import get_task
from speechboard_scoring.tasks.slu import Slu
from tests.scoring.programs import ANSWERED, TOTAL_ACCURACY, labels, needs_bubblewrap, program
from tests.site.cast import answers, change, drain, file, make_challenge, make_phase, member, person, scored, zipped
from tests.site.program_cast import program_phase

FIXTURES = settings.RESOURCES / "fixtures"


def compared():
    """Does what the sweeper and the workers do between them."""
    look_for_copies()
    drain()
    look_for_copies()


def found(challenge):
    compared()
    assert not FingerprintJob.objects.exclude(status="scored").values_list("log", flat=True)
    return {(pair.earlier.pk, pair.later.pk): pair.verdict for pair in alike_pairs(challenge)}


def send(phase, *uploads):
    """Each upload is a new team's."""
    first = phase.challenge.teams.count()
    users = [member(f"team{number}", phase.challenge) for number in range(first, first + len(uploads))]
    submissions = [scored(user, phase, upload) for user, upload in zip(users, uploads, strict=True)]
    assert [each.evaluation.status for each in submissions] == ["scored"] * len(uploads)
    return [each.pk for each in submissions]


def page_of(client, challenge):
    return client.get(reverse("admin:fair_play", args=[challenge.pk]))


def text_of(response):
    return " ".join(lxml.html.fromstring(response.text).text_content().split())


def fixture(path):
    path = FIXTURES / path
    if path.is_dir():
        return zipped({str(each.relative_to(path)): each.read_bytes() for each in path.rglob("*") if each.is_file()})
    return file(path.read_bytes(), path.name)


def members_of(upload):
    with zipfile.ZipFile(upload) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rescaled(lines):
    return [re.sub(r"-?\d+\.\d+", lambda score: f"{7 * float(score[0]) - 3:.4f}", line) for line in lines]


def renamed(lines):
    return [re.sub(r" s(pk)?(\d) ", lambda name: f" voice{9 - int(name[2])} ", line) for line in lines]


def upper(lines):
    return [line.upper() for line in lines]


# Each has its challenge, its reference, the name of its upload, and a disguise that leaves the answers as they are.
TEXT_TASKS = {
    "asr": ("fourtasks", "recognition", "transcripts.txt", list),
    "diarization": ("fourtasks", "diarization.rttm", "turns.rttm", renamed),
    "translation": ("fourtasks", "translation.jsonl", "translations.txt", upper),
    "verification": ("fourtasks", "trials.txt", "scores.txt", rescaled),
    "classification": ("labels", "emotions.csv", "emotions.csv", list),
    "regression": ("labels", "mos.csv", "mos.csv", list),
    "detection": ("labels", "deepfakes.csv", "deepfakes.csv", rescaled),
    "tsa-asr": ("smartglasses", "dialogues.stm", "dialogues.stm", renamed),
    "slu": ("smartglasses", "dialogues-questions.jsonl", "dialogues-answers.csv", list),
}


@pytest.mark.parametrize("kind", TEXT_TASKS)
def test_disguised_and_slightly_changed_copies_are_found(challenge, kind):
    folder, reference, name, disguise = TEXT_TASKS[kind]
    setup = {"options": {"target_language": "de"}} if kind == "translation" else {}
    phase = make_phase(challenge, kind, fixture(f"{folder}/references/{reference}"), setup=setup)
    honest, original = (fixture(f"{folder}/submissions/{team}/{name}") for team in ("kestrel", "wren"))
    others, lines = (each.read().decode().splitlines() for each in (honest, original))
    head = 1 if name.endswith(".csv") else 0
    body = lines[head:] if kind == "translation" else lines[head:][::-1]
    same = zipped({f"run/{name}": "\r\n".join(lines[:head] + disguise(body)).encode("utf-16")})
    if kind in ("diarization", "tsa-asr"):
        near = renamed(lines[:-2])
    else:
        place = next(place for place, line in enumerate(lines) if line != others[place])
        near = [*lines[:place], others[place], *lines[place + 1 :]]
        near = rescaled(near[:-1]) if disguise is rescaled else near
    _, first, copy, near_copy = send(phase, honest, original, same, file("\n".join(near), name))
    assert found(challenge) == {(first, copy): "same", (first, near_copy): "near"}


@pytest.mark.parametrize(
    ("kind", "reference", "upload", "options"),
    [
        ("enhancement", "listening/references/clean", "listening/submissions/{}/enhanced.zip", {}),
        ("tts", "listening/references/texts", "listening/submissions/{}/speech.zip", {}),
        ("s2st", "steb/references/zh-en", "steb/submissions/{}/zh-en.zip", {"target_language": "en"}),
    ],
)
def test_clips_are_found_at_another_level_and_in_another_format(challenge, kind, reference, upload, options):
    ranking = {"tts": "usable", "s2st": "bleu"}.get(kind, "")
    phase = make_phase(challenge, kind, fixture(reference), setup={"options": options}, ranking_metric=ranking)
    honest, original = (fixture(upload.format(team)) for team in ("heron", "wren"))
    quieter = members_of(original)
    for name in [name for name in quieter if name.endswith((".ogg", ".flac", ".wav"))]:
        samples, rate = soundfile.read(io.BytesIO(quieter[name]))
        new_rate = rate if kind == "enhancement" else 22_050
        soundfile.write(content := io.BytesIO(), soxr.resample(samples, rate, new_rate) / 2, new_rate, format="WAV")
        quieter[name] = content.getvalue()
    _, first, copy = send(phase, honest, original, zipped(quieter))
    (pair,) = found(challenge).items()
    assert pair in [((first, copy), "same"), ((first, copy), "near")]


def test_a_judges_runs_are_found_in_another_zip(challenge):
    phase = make_phase(challenge, "stance", fixture("stancebench/reference"))
    honest, original = (fixture(f"stancebench/submissions/{team}/runs.zip") for team in ("heron", "wren"))
    _, first, copy = send(phase, honest, original, zipped(members_of(original)))
    assert found(challenge) == {(first, copy): "same"}


@pytest.fixture
def plain_wer(tmp_path, monkeypatch):
    (info := tmp_path / "plain_wer-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plain-wer\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[speechboard.tasks]\nwer = plain_wer:PlainWer\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(settings.RESOURCES / "docs/examples/plain-wer")
    yield
    get_task.cache_clear()
    sys.modules.pop("plain_wer", None)


def test_a_plug_in_is_compared_by_its_rows_and_items_left_out_are_no_evidence(plain_wer, challenge, organizer, visit):
    def text(errors, items=range(200)):
        return file("".join(f"u{n} {'x ' * errors(n)}{'word ' * (6 - errors(n))}\n" for n in items), "text.txt")

    phase = make_phase(challenge, "wer", text(lambda n: 0))
    halves = [text(lambda n, step=step: int(n % step == 0), range(40)) for step in (5, 7)]
    original, near = text(lambda n: n % 3), text(lambda n: n % 3 if n > 9 else 4, range(199, -1, -1))
    *_, first, copy = send(phase, *halves, original, near)
    assert found(challenge) == {(first, copy): "near"}
    assert "This task keeps no answers" in text_of(page_of(visit(organizer), challenge))


@needs_bubblewrap
@pytest.mark.parametrize("files", [program(), program(metrics=[TOTAL_ACCURACY, ANSWERED])], ids=["items", "totals"])
def test_a_programs_upload_is_found_with_its_lines_reversed(challenge, files):
    def reversed_lines(wrong):
        return file("\n".join(labels(wrong).splitlines()[::-1]), "answers.txt")

    uploads = file(labels(7), "answers.txt"), reversed_lines(7), reversed_lines(12), file(labels(12), "answers.txt")
    first, copy, *examples = send(program_phase(challenge, files), *uploads)
    assert found(challenge) == {(first, copy): "same", tuple(examples): "example"}


def turned(letters):
    head, *lines = answers(letters).read().decode().splitlines()
    return file("\n".join([head, *lines[::-1]]))


def test_the_page_shows_who_sent_first_the_counts_and_both_links(challenge, phase, owner, rival, organizer, visit):
    copy = scored(rival, phase, turned("ABDC"))
    first = scored(owner, phase, "ABDC", received_at=timezone.now() - timedelta(hours=1))
    client, dashboard = visit(organizer), reverse("admin:dashboard", args=[challenge.pk])
    assert "2 submissions are still to be compared" in text_of(page_of(client, challenge))
    mails = Mail.objects.count()
    compared()
    page = page_of(client, challenge)
    assert re.search(r"Team owner .*Accuracy 50.00 Sent first Team rival .*The same answers", text_of(page))
    assert "100% of the first one's (2 of 2)" in text_of(page)
    for each in (first, copy):
        assert reverse("admin:submissions_submission_change", args=[each.pk]) in page.text
    assert "Fair play 1 lead 1 pair of similar submissions" in text_of(client.get(dashboard))
    assert Mail.objects.count() == mails


def test_only_the_challenges_organizers_get_the_page(challenge, owner, visit):
    make_challenge("elsewhere", outsider := person("outsider", is_staff=True))
    assert [page_of(visit(user), challenge).status_code for user in (outsider, owner, None)] == [404, 302, 302]


def test_identical_files_are_listed_at_once_even_if_rejected(challenge, phase, owner, rival, organizer, visit):
    for user in (owner, rival):
        assert scored(user, phase, file("no table")).evaluation.status == "rejected"
    assert "Identical file" in text_of(page_of(visit(organizer), challenge))


def test_what_anyone_could_send_is_explained_and_is_no_lead(challenge, phase, organizer, visit):
    example = read_bytes(phase.active_setup.example_key)
    send(phase, file(example), file(example), turned("AAAA"), answers("BBBB"), answers("BBBB"))
    one, other = send(phase, answers("BADC"), turned("BADC"))
    assert found(challenge)[one, other] == "same"
    scored(organizer, phase, "BADC")
    assert sorted(found(challenge).values()) == ["baseline", "blank", "example", "example"]
    text = text_of(page_of(visit(organizer), challenge))
    assert "sent the example file, or nearly its answers. Team team0 · Team team1 · Team team2" in text
    assert "Sent first" not in text


def test_an_example_that_needs_models_is_known_by_a_teams_upload_of_it(challenge, phase, monkeypatch):
    pair = tuple(send(phase, file(read_bytes(phase.active_setup.example_key)), turned("AAAA")))
    monkeypatch.setattr(Slu, "queue", lambda task, options: "gpu")
    assert found(challenge) == {pair: "example"}
    assert FingerprintJob.objects.get(evaluation=None).digest == ""


def test_an_upload_is_scored_before_any_fingerprint_is_taken(phase, owner, rival):
    scored(owner, phase, "ABCD")
    look_for_copies()
    waiting = submit(rival, phase, answers("ABCC"))
    assert run_next("check") and run_next("score")
    assert waiting.evaluation.status == "scored" and not FingerprintJob.objects.filter(status="scored")


def test_a_fault_leaves_the_score_alone_and_is_tried_again(challenge, phase, owner, organizer, visit, monkeypatch):
    submission = scored(owner, phase, "ABCC")
    with monkeypatch.context() as broken:
        broken.setattr(Slu, "item_marks", lambda *args: 1 / 0)
        broken.setattr("speechboard.workers.runner.RETRY_SECONDS", 0)
        compared()
    assert (submission.evaluation.status, submission.evaluation.metrics["all"]) == ("scored", {"accuracy": 0.75})
    assert "The answers of 1 submission could not be compared" in text_of(page_of(visit(organizer), challenge))
    FingerprintJob.objects.update(finished_at=timezone.now() - timedelta(days=2))
    compared()
    assert coverage(challenge) == (1, 0, 0)


def test_leads_follow_a_corrected_reference_and_go_with_their_challenge(challenge, phase, organizer):
    pair = tuple(send(phase, answers("BADC"), turned("BADC")))
    compared()
    add_setup(phase, answers("BACD"), {})
    drain()
    rescoring.switch(organizer, phase.setups.first())
    assert found(challenge) == {pair: "same"} and alike_pairs(challenge)[0].counts.equal == 2
    delete_challenge(organizer, challenge, challenge.title)
    assert not (Resemblance.objects.exists() or FingerprintJob.objects.exists())


TEAM_NUMBERS = itertools.count()


def captain(challenge, email, name=""):
    user = User.objects.create_user(email, name=name)
    create_team(user, challenge, f"Team {next(TEAM_NUMBERS)}")
    return user


def test_doubles_are_listed_with_their_reasons_and_lookalikes_are_not(challenge):
    expected = {
        (("ann@lab.example", ""), ("Ann+2@lab.example", "")): [Reason.MAILBOX],
        (("b.o@gmail.com", "Bo Müller"), ("bo@googlemail.com", "muller, bo")): [Reason.MAILBOX, Reason.NAME],
        (("x@one.example", "王 芳"), ("y@two.example", "王芳")): [Reason.NAME],
        (("carla@lab.example", ""), ("carla2@lab.example", "")): [Reason.NUMBER],
        (("dana.novak@one.example", ""), ("dananovak@two.example", "")): [Reason.START],
    }
    unrelated = ["e.f@lab.example", "ef@lab.example", "s20241@uni.example", "s20242@uni.example"]
    unrelated += ["info@one.example", "info@two.example"]
    for email, name in [*itertools.chain(*expected), *((email, "Wei") for email in unrelated)]:
        captain(challenge, email, name)
    listed = {double.people[0].user.email: double.reasons for double in likely_doubles(challenge)}
    assert listed == {first[0]: reasons for (first, _), reasons in expected.items()}


def test_doubles_need_two_teams_of_this_challenge(challenge, organizer, visit):
    ann = captain(challenge, "ann@lab.example")
    captain(make_challenge("elsewhere", organizer), "ann+elsewhere@lab.example")
    teammate = User.objects.create_user("ann+mate@lab.example")
    ann.memberships.get().team.memberships.create(user=teammate, challenge=challenge)
    extra = EmailAddress.objects.create(user=captain(challenge, "z@other.example"), email="ann+extra@lab.example")
    assert likely_doubles(challenge) == []
    change(extra, verified=True)
    text = text_of(page_of(visit(organizer), challenge))
    assert str(Reason.EXTRA_ADDRESS.value) in text and "z@other.example" in text
    assert "ann+extra" not in text and "ann+elsewhere" not in text
