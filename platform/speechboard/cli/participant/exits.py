"""Exit statuses. Scripts rely on them, and docs/command-line.md lists them."""

from speechboard_scoring.messages import Message

OK, REJECTED, USAGE, REFUSED, SITE_FAILED, UNREACHABLE = range(6)

EXPLAINED = Message(
    "Exit status: 0 done, 1 the file was rejected, 2 wrong usage or token, 3 refused for quota, dates"
    " or team, 4 failed on the site, 5 the site cannot be reached."
)


class Failure(Exception):
    """Ends a command. The message is for the user."""

    def __init__(self, message: str, status: int = USAGE) -> None:
        super().__init__(message)
        self.status = status
