"""The environment variables of the site. docs/settings.md says what each is for."""

import os
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.core.mail.message import sanitize_address
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator

from speechboard_scoring.system.variables import PREFIX, BadVariable, Variables

_OIDC_PREFIX = "SPEECHBOARD_OIDC_"
_PASSWORDS = "In a password, write / as %2F, # as %23, ? as %3F"

Read = TypeVar("Read", bound=Variables)
Count = Annotated[int, Field(ge=1, description="a whole number from 1 up")]


def _address(*schemes: str) -> AfterValidator:
    """pydantic's URL types would refuse the forms that name a unix socket."""

    def check(text: str) -> str:
        parts = urlsplit(text)
        if "," not in parts.netloc:  # PostgreSQL takes a list of hosts.
            _ = parts.port  # It raises unless the port is a number.
        if text and parts.scheme not in schemes:
            raise ValueError("another scheme")
        return text

    return AfterValidator(check)


def _protected(text: str) -> str:
    parts = urlsplit(text)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not parts.hostname or not (parts.scheme == "https" or is_local):
        raise ValueError("neither TLS nor loopback")
    return text


ProtectedAddress = Annotated[str, _address("https", "http"), AfterValidator(_protected)]


def _mail_server(text: str) -> str:
    parts = urlsplit(text)
    if text and not (parts.hostname and unquote(f"{parts.username}{parts.password}").isascii()):
        raise ValueError("no host, or a login that smtplib cannot send")
    return text


def _sender(text: str) -> str:
    if text and "@" not in sanitize_address(text, "utf-8"):
        raise ValueError("no address")
    return text


def _service(variable: str, form: str) -> Any:
    """These go by their customary names, without our prefix."""
    return Field("", alias=variable, description=f"an address such as {form}. {_PASSWORDS}")


class Environment(Variables):
    url: Annotated[str, _address("https", "http")] = Field(
        "",
        description="an address that must name a host and no path, as in https://challenge.example.org. "
        "The site cannot live in a folder of another",
    )
    proxies: int | None = Field(None, ge=0, description="a whole number from 0 up")
    web_processes: Count = 2
    log_level: Annotated[Literal["INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = Field(
        "INFO", description="one of INFO, WARNING, ERROR"
    )
    mail_from: Annotated[str, AfterValidator(_sender)] = Field(
        "", description='one e-mail address, such as board@example.org or "The Cup, 2027" <board@example.org>'
    )

    database_url: Annotated[str, _address("postgres", "postgresql")] = _service(
        "DATABASE_URL", "postgres://user:password@host/speechboard"
    )
    redis_url: Annotated[str, _address("redis", "rediss", "unix")] = _service(
        "REDIS_URL", "redis://host:6379/0, or one with rediss:// or unix://"
    )
    email_url: Annotated[str, _address("smtp", "smtp+tls", "smtp+ssl"), AfterValidator(_mail_server)] = _service(
        "EMAIL_URL", "smtp+tls://user:password@host:587, or one with smtp:// or smtp+ssl://. Its login must be ASCII"
    )
    s3_url: Annotated[str, _address("s3")] = Field(
        "", alias="S3_URL", description="an address such as s3://bucket/prefix"
    )

    lease_seconds: Count = 30
    job_seconds: Count = 1800
    job_memory_mb: Count = 4096
    model_job_seconds: Count = 48 * 3600
    model_job_memory_mb: Count = 65536
    part_seconds: Count = 600
    model_wait_seconds: Count = 1800

    @field_validator("url")
    @classmethod
    def _origin(cls, text: str) -> str:
        if not text:
            return text
        parts = urlsplit(text)
        if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError("not an origin")
        return f"{parts.scheme}://{parts.netloc}"


class Oidc(Variables):
    """The OpenID Connect provider. docs/sign-in.md says how to set one up."""

    issuer: ProtectedAddress = Field(
        max_length=200,  # allauth's column holds no more.
        description="the provider's issuer, such as https://login.example.org/realms/staff, without /.well-known/ "
        "and what follows it. Only an address on this machine may have http://",
    )
    client_id: str = Field(description="the id under which the provider knows this site")
    client_secret: SecretStr = Field(description="the secret that the provider gave with the client's id")
    name: str = Field("", max_length=40, description="what people call the provider, in 40 characters at most")

    @field_validator("issuer")
    @classmethod
    def _bare(cls, text: str) -> str:
        parts = urlsplit(text)
        if "@" in parts.netloc or "/.well-known" in parts.path or parts.query or parts.fragment:
            raise ValueError("not an issuer")
        return text

    @property
    def label(self) -> str:
        return self.name or urlsplit(self.issuer).netloc


def read_environment() -> Environment:
    return _read(Environment, PREFIX)


def read_oidc() -> Oidc | None:
    """Any one of its variables asks for the others, so that a slip does not leave sign-in off without a word."""
    is_wanted = any(name.startswith(_OIDC_PREFIX) and text.strip() for name, text in os.environ.items())
    return _read(Oidc, _OIDC_PREFIX) if is_wanted else None


def _read(variables: type[Read], prefix: str) -> Read:
    try:
        return variables.read(prefix)
    except BadVariable as error:
        raise ImproperlyConfigured(str(error)) from None
