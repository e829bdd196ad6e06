"""What the tests of organizers' translations share."""

from speechboard.challenges.models import (
    Announcement,
    Challenge,
    DataFile,
    Page,
    Phase,
    Question,
    Terms,
    Track,
    TrackTask,
)
from tests.site.cast import ask, change

ZH = "zh-hans"
TRANSLATABLE = (Challenge, Terms, Page, Announcement, Question, DataFile, Track, TrackTask, Phase)


def zh(prefix="", **texts):
    """As the admin's forms name the fields."""
    return {f"{prefix}translations.{ZH}.{name}": text for name, text in texts.items()}


def in_chinese(user):
    change(user, language=ZH)
    return user


def translated_question(challenge):
    texts = {"title": "来自", "choices": "学术界\n工业界"}
    return ask(challenge, "sector", kind="choice", choices=["lab", "firm"], help="Pick.", translations={ZH: texts})
