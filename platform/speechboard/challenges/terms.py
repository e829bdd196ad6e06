"""Which changes of a challenge's terms make a new version."""

from collections.abc import Mapping

from django.db import transaction

from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Terms


@transaction.atomic
def set_terms(challenge: Challenge, text: str, translations: Mapping[str, str] | None = None) -> bool:
    """Returns whether this makes a new version, which everyone must accept before their next upload.

    `translations` is by language. One that it leaves out stays, and an empty one is removed. Adding one makes no
    version, as the original is what was accepted, and stays beside it. Changing or removing one does, as with the text.
    """
    challenge.lock()
    latest = challenge.terms.first() or Terms(version=0)
    wanted = Terms(challenge=challenge, version=latest.version + 1, text=_plain(text))
    if wanted.text:  # Terms are withdrawn in every language at once.
        wanted.translations = latest.translations
        for language, words in (translations or {}).items():
            wanted.set_translation(language, "text", _plain(words))
    if (
        wanted.text != latest.text
        or not latest.translations_of("text").items() <= wanted.translations_of("text").items()
    ):
        wanted.save()
        invalidate_boards(challenge)  # A board links the pages for teams only to those who have accepted the terms.
        return True
    challenge.terms.filter(pk=latest.pk).update(translations=wanted.translations)
    return False


def languages_left_behind(challenge: Challenge) -> list[str]:
    """Returns the languages whose translation stayed the same when the latest version changed the text."""
    latest, *earlier = challenge.terms.all()[:2]
    if not earlier or latest.text == earlier[0].text:
        return []
    before = earlier[0].translations_of("text")
    return [language for language, words in latest.translations_of("text").items() if words == before.get(language)]


def _plain(text: str) -> str:
    return "\n".join(text.strip().splitlines())
