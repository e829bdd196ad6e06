"""Telling a clip that a server will not take from a server that takes nothing."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.faults import RequestRefused

logger = logging.getLogger(__name__)

T = TypeVar("T")


def unless_refused(connection: Connection, request: Callable[[], T], control: Callable[[], object]) -> T | None:
    """Returns None if one server refuses the request twice, and in between takes the same with a harmless clip.

    If it refuses that too, the fault lies with the server or the settings, and is raised.
    """
    with suppress(RequestRefused):
        return request()
    with connection.on_last_server():
        control()
        try:
            return request()
        except RequestRefused as refusal:
            logger.warning("A clip is refused, and counts as failed. %s", refusal.__cause__)
            return None
