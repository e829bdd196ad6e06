"""Small challenges and the people in them."""

from django.core.files.base import ContentFile

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.setups import add_setup
from speechboard.core.queues import QUEUES
from speechboard.submissions.uploads import submit
from speechboard.teams.registration import create_team
from speechboard.workers.runner import run_next

QUESTIONS = "id,answer\nq1,A\nq2,B\nq3,C\nq4,D\n"


def file(content, name="answers.csv"):
    return ContentFile(content.encode() if isinstance(content, str) else content, name)


def answers(letters):
    """A submission to QUESTIONS, whose right answers are ABCD."""
    return file("id,answer\n" + "".join(f"q{number},{letter}\n" for number, letter in enumerate(letters, 1)))


def drain():
    """Do all the work that is due, as the workers would."""
    while any(run_next(queue) for queue in QUEUES):
        pass


def person(name, **fields):
    return User.objects.create_user(f"{name}@example.org", "a long password", name=name, **fields)


def member(name, challenge):
    user = person(name)
    create_team(user, challenge, f"Team {name}")
    return user


def make_challenge(slug, organizer, **fields):
    challenge = Challenge.objects.create(slug=slug, title=slug.title(), **fields)
    challenge.organizers.add(organizer)
    return challenge


def make_phase(challenge, kind="slu", reference=None, track="one", slug="dev", setup=None, **fields):
    track, _ = challenge.tracks.get_or_create(slug=track, title=f"Track {track}")
    task, _ = track.tasks.get_or_create(slug=kind, kind=kind, title=f"Task {kind}")
    phase = task.phases.create(slug=slug, title=slug.title(), **fields)
    add_setup(phase, reference or file(QUESTIONS, "reference.csv"), **{"options": {}} | (setup or {}))
    drain()
    phase.refresh_from_db()
    return phase


def change(row, **fields):
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()
    Phase.objects.all().touch()


def scored(user, phase, upload, **details):
    submission = submit(user, phase, answers(upload) if isinstance(upload, str) else upload, **details)
    drain()
    return submission
