"""Refusals by use cases. The message is for the user; `status` is what the API answers."""


class Refused(Exception):
    status = 400


class NotAllowed(Refused):
    status = 403


class TooLarge(Refused):
    status = 413


class OverLimit(Refused):
    status = 429


class Conflict(Refused):
    status = 409


class DiskFull(Refused):
    status = 507

    def __init__(self) -> None:
        super().__init__("The server's disk is full. Nothing was submitted and no quota was used. Tell the organizers.")
