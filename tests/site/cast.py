"""Small challenges and the people in them."""

import csv
import io
import zipfile

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection

from speechboard.accounts.models import User
from speechboard.challenges.data_files import set_content
from speechboard.challenges.models import Challenge, Question, TrackTask
from speechboard.challenges.orphans import remove_orphans
from speechboard.challenges.setups import add_setup
from speechboard.core.jobs import Status
from speechboard.core.queues import QUEUES
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import create_team
from speechboard.workers.data_files import follow_data_files
from speechboard.workers.runner import HANDLERS, run_next
from speechboard.workers.scheduling import Scheduler
from tests.site.admin_form import AdminForm

QUESTIONS = "id,answer\nq1,A\nq2,B\nq3,C\nq4,D\n"
ENOUGH_TO_SPLIT = QUESTIONS + "".join(f"q{number},A\n" for number in range(5, 11))  # five questions on each side


def file(content, name="answers.csv"):
    return ContentFile(content.encode() if isinstance(content, str) else content, name)


def zipped(members, name="files.zip"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member_name, data in members.items():
            archive.writestr(member_name, data)
    return file(content.getvalue(), name)


def answers(letters):
    """A submission to QUESTIONS, whose right answers are ABCD."""
    return file("id,answer\n" + "".join(f"q{number},{letter}\n" for number, letter in enumerate(letters, 1)))


def drain():
    """Do all the work that is due, as the workers would."""
    while any(run_next(queue) for queue in _queues_in_use()):
        pass


def claim(queue):
    """Takes the next job as a worker would, and leaves it running."""
    claimed = Scheduler().claim([queue])
    return claimed and claimed.job


def _queues_in_use():
    """Asking each queue for each kind of job would take a tenth of all the tests' time."""
    tables = [model._meta.db_table for model in HANDLERS]
    with connection.cursor() as cursor:
        cursor.execute(" UNION ".join(f"SELECT queue FROM {table} WHERE due_at IS NOT NULL" for table in tables))
        return sorted((queue for (queue,) in cursor.fetchall()), key=QUEUES.index)


def person(name, **fields):
    return User.objects.create_user(f"{name}@example.org", "a long password", name=name, **fields)


def member(name, challenge):
    user = person(name)
    create_team(user, challenge, f"Team {name}")
    return user


def make_challenge(slug, organizer, **fields):
    challenge = Challenge.objects.create(slug=slug, title=slug.title(), **{"is_draft": False} | fields)
    challenge.organizers.add(organizer)
    return challenge


def make_phase(challenge, kind="slu", reference=None, track="one", slug="dev", setup=None, ranking_metric="", **fields):
    track, _ = challenge.tracks.get_or_create(slug=track, title=f"Track {track}")
    task, _ = track.tasks.get_or_create(
        slug=kind, kind=kind, title=f"Task {kind}", defaults={"ranking_metric": ranking_metric}
    )
    phase = task.phases.create(slug=slug, title=slug.title(), **{"feedback": "full"} | fields)
    add_setup(phase, reference or file(QUESTIONS, "reference.csv"), **{"options": {}} | (setup or {}))
    drain()
    phase.refresh_from_db()
    return phase


def describe(client, content="%PDF-1.7", **options):
    """Hands in a system description for every task, as the team's page does."""
    form = {
        "action": "describe",
        "tasks": TrackTask.objects.values_list("pk", flat=True),
        "pdf": file(content, "a.pdf"),
    }
    return client.post("/challenges/cup/team/manage", form, **options)


def data_file(challenge, content, **fields):
    """Stored and looked through, as the sweeper leaves it."""
    data, _ = challenge.data_files.update_or_create(name=content.name, defaults=fields)
    set_content(data, content)
    follow_data_files()
    data.refresh_from_db()
    return data


def ask(challenge, slug, asked_of="team", kind="text", choices=(), **fields):
    question = Question(challenge=challenge, slug=slug, title=slug.title(), asked_of=asked_of, kind=kind, **fields)
    question.choices = "\n".join(choices)
    question.full_clean()
    question.save()
    return question


def stored_files():
    """The storage's keys, once the sweeper has removed what nothing names."""
    remove_orphans()
    return {str(path.relative_to(settings.MEDIA_ROOT)) for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}


def board_rows(client, phase):
    return client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]


def export(client, challenge, name):
    """The rows of one of the dashboard's CSV files."""
    content = client.get(f"/admin/challenges/challenge/{challenge.pk}/export/{name}").getvalue()
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def change(row, **fields):
    """Straight in the database, so a board that was cached stays so. `edit` is what an organizer does."""
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()


def edit(row, **fields):
    """Through the row's form in the admin, as the first organizer of its challenge, who says yes if asked."""
    challenge = row if isinstance(row, Challenge) else row.challenge
    page = AdminForm(challenge.organizers.first(), row).save_and_agree(**fields)
    assert page.status_code == 302, page.context["errors"]
    row.refresh_from_db()


def scored(user, phase, upload, **details):
    submission = submit(user, phase, answers(upload) if isinstance(upload, str) else upload, **details)
    drain()
    return submission


def failed(user, phase, letters):
    """An upload that a fault of the site has ended."""
    submission = submit(user, phase, answers(letters))
    claim("check").move(Status.FAILED, reason="The disk broke.")
    return submission
