"""One thread's requests to a pool of servers, with retries."""

import ssl
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.served.pool import MAX_BACKOFF, RETRIES, Fault, Pool, Server
from speechboard_scoring.messages import Message

CONNECT_TIMEOUT = 5.0
REQUEST_IS_WRONG = (400, 413, 415, 422)

BodyT = TypeVar("BodyT", bound=BaseModel)


class Transient(Fault):
    """A fault that may be gone at the next try."""


class Busy(Transient):
    pass


class TimedOut(Transient):
    pass


class WrongServer(Fault):
    """This server will refuse every request, though another may not."""


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Connection:
    """Each thread has its own, since a shared httpx pool scans all of its sockets at every request."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        settings = pool.settings
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {},
            timeout=httpx.Timeout(settings.timeout, connect=min(CONNECT_TIMEOUT, settings.timeout)),
            verify=_tls_context(),
        )

    def close(self) -> None:
        self._client.close()

    def post(self, path: str, body_type: type[BodyT], **request: Any) -> BodyT:
        pool, servers = self.pool, len(self.pool.settings.urls)
        failures = timeouts = 0
        successes = pool.successes
        while True:
            with pool.borrow() as server:
                sent_at = time.monotonic()
                try:
                    body = self._post_once(server, path, body_type, request)
                except WrongServer as fault:
                    pool.drop(server, fault)
                except Transient as fault:
                    # Losing the race for a rate-limited server is no outage while other requests get through.
                    if not (isinstance(fault, Busy) and pool.successes > successes):
                        failures += 1
                    if isinstance(fault, TimedOut):
                        timeouts += 1
                    successes = pool.successes
                    pool.back_off(server, sent_at, failures, fault.wait)
                    if failures >= servers + RETRIES or timeouts > servers or pool.is_down():
                        raise ModelUnavailable(fault.problem) from fault
                except Fault as fault:
                    raise ModelUnavailable(fault.problem) from fault
                else:
                    pool.succeeded(server)
                    return body

    def _post_once(self, server: Server, path: str, body_type: type[BodyT], request: dict[str, Any]) -> BodyT:
        url, subject = server.url + path, self.pool.subject
        try:
            response = self._client.post(url, **request)
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            problem = Message("The {subject} did not answer in time.", subject=subject)
            raise TimedOut(problem, f"{url}: {error!r}") from error
        except httpx.RequestError as error:
            problem = Message("The {subject} could not be reached.", subject=subject)
            raise Transient(problem, f"{url}: {error!r}") from error
        except (httpx.InvalidURL, UnicodeError) as error:
            problem = Message("The {subject} has an address that is not valid.", subject=subject)
            raise WrongServer(problem, f"{url}: {error!r}") from error
        if not response.is_success:
            raise _refusal(response, subject, self._describe(response))
        try:
            return body_type.model_validate_json(response.content)
        except ValidationError:
            problem = Message("The {subject} did not answer as an OpenAI-compatible server does.", subject=subject)
            raise Transient(problem, self._describe(response)) from None

    def _describe(self, response: httpx.Response) -> str:
        key = self.pool.settings.api_key
        text = response.text.replace(key, "[key]") if key else response.text
        return f"{response.url}: HTTP {response.status_code}: {text[:1000]}"


def _refusal(response: httpx.Response, subject: str, details: str) -> Fault:
    status, wait = response.status_code, _retry_after(response.headers.get("Retry-After", ""))
    values = {"subject": subject, "status": status}
    if status in REQUEST_IS_WRONG:
        return Fault(Message("The {subject} refused a request (HTTP {status}).", **values), details)
    if status in (401, 403):
        return WrongServer(Message("The {subject} refused the API key (HTTP {status}).", **values), details)
    if status == 501 or (status < 500 and status not in (408, 429)):
        problem = Message("The {subject} is not served at the address that is set for it (HTTP {status}).", **values)
        return WrongServer(problem, details)
    if wait > MAX_BACKOFF:
        problem = Message("The {subject} is busy, and asks for a long wait (HTTP {status}).", **values)
        return WrongServer(problem, details)
    if status in (429, 503):  # vLLM answers 503 when its queue is full.
        return Busy(Message("The {subject} is busy (HTTP {status}).", **values), details, wait)
    return Transient(Message("The {subject} failed (HTTP {status}).", **values), details, wait)


def _retry_after(header: str) -> float:
    try:
        return max(0, float(header))
    except ValueError:
        pass
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
