"""The values of the API and of findings, as words for a person."""

from speechboard_scoring.messages import Message, listed
from speechboard_scoring.messages.findings import Finding

_WORDS: dict[str, str] = {
    word: word
    for word in (
        Message("error"),
        Message("warning"),
        Message("received"),
        Message("checking"),
        Message("queued"),
        Message("scoring"),
        Message("scored"),
        Message("checked"),
        Message("rejected"),
        Message("failed"),
        Message("cancelled"),
        Message("counted"),
        Message("primary"),
        Message("contrastive"),
        Message("undescribed"),
        Message("unqualified"),
        Message("baseline"),
        Message("late"),
        Message("void"),
        Message("pending"),
        Message("approved"),
        Message("declined"),
        Message("withdrawn"),
        Message("disqualified"),
    )
}


def word(value: str) -> str:
    """A value that a newer site has added is shown as it is."""
    return _WORDS.get(value, value)


def span(low: object, high: object) -> str:
    return Message("{low} to {high}", low=low, high=high)


def with_cause(error: Exception) -> str:
    return listed(str(error), [Message("Cause: {cause}", cause=error.__cause__)] if error.__cause__ else [])


def with_severity(finding: Finding) -> str:
    return Message("{first}: {second}", first=word(finding.severity), second=finding.describe())
