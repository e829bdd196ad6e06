"""Refusals by use cases. The message is for the user; `status` is what the API answers."""

from django.utils.translation import gettext as _


class Refused(Exception):
    status = 400


class Busy(Exception):
    """This is no refusal: the same request will succeed once others are done."""


class NotAllowed(Refused):
    status = 403


class TooLarge(Refused):
    status = 413


class OverLimit(Refused):
    status = 429


class Conflict(Refused):
    status = 409


class LengthRequired(Refused):
    status = 411

    def __init__(self) -> None:
        super().__init__(
            _("This request does not state its size. Send it with Content-Length, from a file and not from a pipe.")
        )


class DiskFull(Refused):
    status = 507

    def __init__(self) -> None:
        super().__init__(
            _("The server's disk is full. Nothing was submitted and no quota was used. Tell the organizers.")
        )
