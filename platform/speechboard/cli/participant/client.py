"""Requests to one site. Every address is built from the site's own, and no redirect is followed."""

import random
import socket
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import httpx

from speechboard.cli.os_errors import os_reason
from speechboard.cli.participant import exits
from speechboard.cli.participant.credentials import is_loopback
from speechboard.cli.participant.exits import Failure
from speechboard.cli.participant.terminal import tell
from speechboard_scoring.messages import Message, reader_language

# A site that never answered may be a typing error. One that did may be restarting.
PAUSES_AT_FIRST = (0.3, 1)
PAUSES = (0.3, 1, 2, 4, 8, 15, 30, 30, 30, 60)
# The answer to the last piece comes once the site has hashed and stored the whole file.
TIMEOUT = httpx.Timeout(60, connect=10, read=300)
LOG_IN = Message("Run `speechboard login URL`, or set SPEECHBOARD_TOKEN.")
_PASSING = {408: exits.UNREACHABLE, 409: exits.SITE_FAILED, 500: exits.SITE_FAILED} | dict.fromkeys(
    (502, 503, 504), exits.UNREACHABLE
)
_LASTING = {403: exits.REFUSED, 413: exits.REJECTED, 429: exits.REFUSED}


class Interrupted(Failure):
    """Another try may succeed."""


class Missing(Failure):
    pass


class _ApiObject(dict[str, Any]):
    """The API only ever gains fields, so a site whose answer lacks one is older than this client."""

    def __missing__(self, field: str) -> NoReturn:
        message = Message(
            'The site is older than this client, as its answer has no "{field}". Ask its operator to update it, or '
            "install the client that the site offers under Account, API tokens.",
            field=field,
        )
        raise Failure(message, exits.SITE_FAILED)


class Backoff:
    def __init__(self, pauses: Sequence[float] = PAUSES) -> None:
        self._pauses = iter(pauses)

    def wait(self, fault: Interrupted) -> None:
        if (pause := next(self._pauses, None)) is None:
            raise fault
        if pause > 1:
            tell(Message("{fault} Trying again in about {pause} s.", fault=fault, pause=pause))
        time.sleep(pause * random.uniform(0.75, 1.25))  # A crowd must not return all at once.


class Client:
    def __init__(self, address: str, token: str | None) -> None:
        self.address, self._has_answered = address, False
        is_local = is_loopback(address)
        if address.startswith("http:") and not is_local:
            tell(
                Message(
                    "Warning: {address} is plain HTTP, so others on the network can read your token. Use https.",
                    address=address,
                )
            )
        headers = {"Accept-Language": reader_language()} | ({"Authorization": f"Bearer {token}"} if token else {})
        try:
            # A proxy cannot reach this machine's sites, but SSL_CERT_FILE holds for them too.
            self._http = httpx.Client(headers=headers, timeout=TIMEOUT, verify=_certificates(), trust_env=not is_local)
        except (ImportError, ValueError, httpx.InvalidURL):
            message = Message(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. Write it as http://HOST:PORT. "
                "One that begins with socks5:// needs `pip install socksio`."
            )
            raise Failure(message) from None

    def request_once(self, method: str, path: str, **parts: Any) -> httpx.Response:
        with self.stream(method, path, **parts) as response:
            response.read()
        return response

    @contextmanager
    def stream(self, method: str, path: str, **parts: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, f"{self.address}/api/v1{path}", **parts) as response:
                if not response.is_success:
                    response.read()
                    raise self._failure(response)
                self._has_answered = True
                yield response
        except httpx.RequestError as error:
            message = Message("{address} cannot be reached: {cause}.", address=self.address, cause=_cause(error))
            raise Interrupted(message, exits.UNREACHABLE) from None

    def request(self, method: str, path: str, **parts: Any) -> httpx.Response:
        backoff = Backoff(PAUSES if self._has_answered else PAUSES_AT_FIRST)
        while True:
            try:
                return self.request_once(method, path, **parts)
            except Interrupted as fault:
                backoff.wait(fault)

    def get(self, path: str) -> dict[str, Any]:
        return self.call("GET", path)

    def call(self, method: str, path: str, **parts: Any) -> dict[str, Any]:
        """Returns one object of the API, or a list of them under `items`."""
        content = _json_object(self.request(method, path, **parts))
        items = content.get("items", [content] if "id" in content else None)
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise self._stranger()
        return content

    def phase(self, name: str) -> dict[str, Any]:
        """Finds a phase by its id or its path. Parts of the path may be left out, as long as one phase alone fits."""
        phases, wanted = self.get("/phases")["items"], name.lower().strip("/")
        found = [phase for phase in phases if wanted in (str(phase["id"]), phase_path(phase))]
        if not found and not wanted.isdecimal():
            found = [phase for phase in phases if _holds_in_order(phase_path(phase), wanted)]
        if not found:
            raise Failure(Message('There is no phase "{name}". `speechboard status` lists the phases.', name=name))
        if len(found) > 1:
            paths = ", ".join(map(phase_path, found))
            raise Failure(
                Message(
                    '"{name}" fits {count} phases. Name one of them: {paths}.', name=name, count=len(found), paths=paths
                )
            )
        return found[0]

    def _failure(self, response: httpx.Response) -> Failure:
        code, detail = response.status_code, _json_object(response).get("detail")
        detail = detail if isinstance(detail, str) else ""  # With 422 it is a list, which is meant for programs.
        message = detail or Message(
            "{address} answered {code} {reason_phrase}.",
            address=self.address,
            code=code,
            reason_phrase=response.reason_phrase,
        )
        if 300 <= code < 400:
            target = response.headers.get("Location", Message("another address"))
            return Failure(
                Message(
                    "{address} redirects to {target}. If you trust that site, log in at its address.",
                    address=self.address,
                    target=target,
                )
            )
        if code == 401:
            return Failure(
                Message(
                    "{address} does not know this token. Create one under Account, API tokens. {advice}",
                    address=self.address,
                    advice=LOG_IN,
                )
            )
        if code == 404:
            return Missing(message) if detail else self._stranger()
        if code in _PASSING:
            return Interrupted(message, _PASSING[code])
        return Failure(message, _LASTING.get(code, exits.SITE_FAILED if code >= 500 else exits.USAGE))

    def _stranger(self) -> Failure:
        message = Message(
            "{address} does not answer as a Speechboard site. Give the address of its front page.", address=self.address
        )
        return Failure(message, exits.UNREACHABLE)


def phase_path(phase: dict[str, Any]) -> str:
    return "/".join(phase[part] for part in ("challenge", "track", "task", "phase"))


def _certificates() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        reason = Message("it holds no certificate") if isinstance(error, ssl.SSLError) else os_reason(error)
        message = Message("The certificates to trust cannot be read. Check SSL_CERT_FILE: {error}.", error=reason)
        raise Failure(message) from None


def _cause(error: BaseException) -> str:
    """httpx wraps the system's error twice, and repeats its text with Python's numbers."""
    if isinstance(error, (httpx.TimeoutException, TimeoutError)):
        return Message("it did not answer in time")
    if isinstance(error, ssl.SSLCertVerificationError):
        return Message(
            "its certificate is not trusted ({reason}). Name a private authority's certificate in SSL_CERT_FILE",
            reason=error.verify_message.rstrip("."),
        )
    if isinstance(error, ssl.SSLError):
        return Message("no secure connection could be made. Check that the site's address begins with https")
    if isinstance(error, socket.gaierror):
        return Message("its name was not found. Check the spelling, and your network")
    if isinstance(error, OSError):
        return os_reason(error)
    inner = error.__cause__ or error.__context__
    return _cause(inner) if inner else str(error).rstrip(".") or type(error).__name__


def _holds_in_order(path: str, wanted: str) -> bool:
    parts = iter(path.split("/"))
    return all(part in parts for part in wanted.split("/"))


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        content = response.json(object_hook=_ApiObject)
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}
