"""One thread's requests to a pool of servers, with retries."""

import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from speechboard_scoring.inference.served import faults
from speechboard_scoring.inference.served.listing import PIN, Listing, pinned_weights, served_name
from speechboard_scoring.inference.served.pool import RETRIES, Pool, Server
from speechboard_scoring.inference.served.settings import Host
from speechboard_scoring.messages import Message

CONNECT_TIMEOUT = 5.0

T = TypeVar("T")
BodyT = TypeVar("BodyT", bound=BaseModel)


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def pin(role: str, model: str, host: Host | None = None) -> str:
    """Returns the model's name with the weights that its server says it has, if it says so."""
    with closing(Connection(Pool(role, host))) as connection:
        said = connection.listing(model).weights(served_name(model))
    return f"{served_name(model)}{PIN}{said}" if said else model


class Connection:
    """Each thread has its own, since a shared httpx pool scans all of its sockets at every request."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._last: Server | None = None
        self._only: Server | None = None
        settings = pool.settings
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {},
            timeout=httpx.Timeout(settings.timeout, connect=min(CONNECT_TIMEOUT, settings.timeout)),
            verify=_tls_context(),
        )

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def on_last_server(self) -> Iterator[None]:
        self._only = self._last
        try:
            yield
        finally:
            self._only = None

    def listing(self, model: str) -> Listing:
        return self._with_retries(lambda server: self._listing(server, model))

    def post(
        self, path: str, body_type: type[BodyT], fields: Mapping[str, Any], *, neutral: bool, files: Any = None
    ) -> BodyT:
        """Sends the fields as JSON, or as a form beside `files`. With `neutral`, no sampling is left to the server."""

        def send(server: Server) -> BodyT:
            listing, name = self._listing(server, fields["model"]), served_name(fields["model"])
            request = {**(listing.neutral_sampling(name) if neutral else {}), **fields, "model": name}
            content: dict[str, Any] = {"data": request, "files": files} if files else {"json": request}
            response = self._send("POST", server.url + path, **content)
            if not response.is_success:
                raise faults.fault_of(response, self.pool.role, name, self._describe(response))
            try:
                return body_type.model_validate_json(response.content)
            except ValidationError:
                problem = Message(
                    "The {subject} did not answer as an OpenAI-compatible server does.", subject=self.pool.subject
                )
                raise faults.Transient(problem, self._describe(response)) from None

        return self._with_retries(send)

    def _with_retries(self, send: Callable[[Server], T]) -> T:
        pool, servers = self.pool, len(self.pool.settings.urls)
        failures = timeouts = 0
        successes = pool.successes
        while True:
            with pool.borrow(self._only) as server:
                self._last, sent_at = server, time.monotonic()
                try:
                    body = send(server)
                except faults.WrongServer as fault:
                    pool.drop(server, fault)
                except faults.RateLimited as fault:
                    if not pool.slow_down(server, sent_at, fault.wait):
                        raise fault.raised_as(fault.problem) from fault
                except faults.Transient as fault:
                    # Losing the race for a full server is no outage while other requests get through.
                    if not (isinstance(fault, faults.Busy) and pool.successes > successes):
                        failures += 1
                    if isinstance(fault, faults.TimedOut):
                        timeouts += 1
                    successes = pool.successes
                    pool.back_off(server, sent_at, failures, fault.wait)
                    if failures >= servers + RETRIES or timeouts > servers or pool.is_down():
                        raise fault.raised_as(fault.problem) from fault
                except faults.Fault as fault:
                    raise fault.raised_as(fault.problem) from fault
                else:
                    pool.succeeded(server)
                    return body

    def _listing(self, server: Server, model: str) -> Listing:
        """Each server is asked once in a stage, and refused if it has other weights than the name is pinned to."""
        name = served_name(model)
        if server.listing is None:
            server.listing = Listing() if self.pool.is_hosted else self._fetch_listing(server, name)
        wanted, said = pinned_weights(model), server.listing.weights(name)
        if wanted and said != wanted:
            problem = Message(
                "The server of the {subject} has other weights than its name is pinned to.", subject=self.pool.subject
            )
            raise faults.WrongWeights(
                problem, f"{server.url} serves {said or 'nothing known'} as {name}, and not {wanted}."
            )
        return server.listing

    def _fetch_listing(self, server: Server, name: str) -> Listing:
        """A server need not have this route, and a key need not be allowed to use it."""
        response = self._send("GET", f"{server.url}/models")
        if response.is_success:
            with suppress(ValidationError):
                return Listing.model_validate_json(response.content)
        elif response.status_code in (408, 429) or (response.is_server_error and response.status_code != 501):
            raise faults.fault_of(response, self.pool.role, name, self._describe(response))
        return Listing()

    def _send(self, method: str, url: str, **content: Any) -> httpx.Response:
        subject = self.pool.subject
        try:
            return self._client.request(method, url, **content)
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            problem = Message("The {subject} did not answer in time.", subject=subject)
            raise faults.TimedOut(problem, f"{url}: {error!r}") from error
        except httpx.RequestError as error:
            problem = Message("The {subject} could not be reached.", subject=subject)
            raise faults.Transient(problem, f"{url}: {error!r}") from error
        except (httpx.InvalidURL, UnicodeError) as error:
            problem = Message("The {subject} has an address that is not valid.", subject=subject)
            raise faults.WrongServer(problem, f"{url}: {error!r}") from error

    def _describe(self, response: httpx.Response) -> str:
        key = self.pool.settings.api_key
        text = response.text.replace(key, "[key]") if key else response.text
        return f"{response.url}: HTTP {response.status_code}: {text[:1000]}"
