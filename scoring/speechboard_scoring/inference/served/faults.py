"""What a failed request means: whether to try again, where, and after how long."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx

from speechboard_scoring.hooks import ModelMissing, ModelUnavailable
from speechboard_scoring.inference.served.settings import ROLE_NAMES
from speechboard_scoring.messages import Message

REQUEST_IS_WRONG = (400, 413, 415, 422)
MAX_WAIT = 300.0  # Rates are counted by the minute, so what takes longer than this is a spent quota.
# Gemini sends no header. The delay stands among the details of its error, which may itself be in a list.
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')


class RequestRefused(ModelUnavailable):
    """The server works, and would refuse this request again."""


class Fault(Exception):
    """One failed request. `problem` is safe for teams to read, and the exception's own text is for the log."""

    raised_as: type[ModelUnavailable] = ModelUnavailable

    def __init__(self, problem: str, details: str, wait: float = 0) -> None:
        super().__init__(details)
        self.problem, self.wait = problem, wait


class BadRequest(Fault):
    raised_as = RequestRefused


class Transient(Fault):
    """A fault that may be gone at the next try."""


class Busy(Transient):
    pass


class TimedOut(Transient):
    pass


class RateLimited(Fault):
    pass


class WrongServer(Fault):
    """This server will refuse every request, though another may not."""


class WrongWeights(WrongServer):
    raised_as = ModelMissing


def fault_of(response: httpx.Response, role: str, model: str, details: str) -> Fault:
    status, wait = response.status_code, _delay(response)
    values = {"subject": ROLE_NAMES[role], "status": status}
    if status in REQUEST_IS_WRONG:
        return BadRequest(Message("The {subject} refused a request (HTTP {status}).", **values), details)
    if status in (401, 403):
        return WrongServer(Message("The {subject} refused the API key (HTTP {status}).", **values), details)
    if status == 404 and model in response.text:
        problem = Message(
            'The provider of the {subject} has no model "{model}" (HTTP 404). It may be retired, or misspelt. '
            "Name another with the option {option}.",
            subject=ROLE_NAMES[role],
            model=model,
            option="--model" if role == "judge" else role,
        )
        return WrongServer(problem, details)
    if status == 501 or (status < 500 and status not in (408, 429)):
        problem = Message("The {subject} is not served at the address that is set for it (HTTP {status}).", **values)
        return WrongServer(problem, details)
    if status == 429 and "insufficient_quota" in response.text:
        return WrongServer(Message("The quota for the {subject} is used up (HTTP {status}).", **values), details)
    if wait > MAX_WAIT:
        problem = Message("The {subject} is busy, and asks for a long wait (HTTP {status}).", **values)
        return WrongServer(problem, details)
    if status == 429:
        problem = Message("The {subject} has taken no request for minutes (HTTP {status}). Check its quota.", **values)
        return RateLimited(problem, details, wait)
    if status == 503:  # vLLM answers so when its queue is full.
        return Busy(Message("The {subject} is busy (HTTP {status}).", **values), details, wait)
    return Transient(Message("The {subject} failed (HTTP {status}).", **values), details, wait)


def _delay(response: httpx.Response) -> float:
    if told := _RETRY_DELAY.search(response.text):
        return float(told[1])
    header = response.headers.get("Retry-After", "")
    try:
        return max(0, float(header))
    except ValueError:
        pass
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
