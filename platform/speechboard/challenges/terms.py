from speechboard.challenges.models import Challenge


def set_terms(challenge: Challenge, text: str) -> bool:
    """Changed text is a new version, which everyone must accept before their next upload. True if it has changed."""
    text, latest = "\n".join(text.strip().splitlines()), challenge.terms.first()
    if text == (latest.text if latest else ""):
        return False
    challenge.terms.create(version=latest.version + 1 if latest else 1, text=text)
    return True
