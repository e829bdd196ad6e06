"""Asking a chat model until its reply can be used."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.faults import Fault, RequestRefused
from speechboard_scoring.inference.served.listing import served_name
from speechboard_scoring.messages import Message

TRIES = 4
RETRY_TEMPERATURE = 0.7

T = TypeVar("T")


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()  # Gemini leaves it out of a reply that it blocks.
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None


class Sampling(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    max_tokens: int = Field(default=2048, ge=1, le=100_000)
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    top_k: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Chat:
    model: str
    prompt: str
    sampling: Sampling
    schema: dict[str, Any] | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # One provider needs these fields in each request.
    is_neutral: bool = False  # Otherwise the server chooses what `sampling` leaves out.

    @property
    def recipe(self) -> dict[str, Any]:
        """The recipe and the item together decide a result."""
        sampling = self.sampling.model_dump(exclude_none=True)
        neutral = {"is_neutral": True} if self.is_neutral else {}
        return {"model": self.model, "prompt": self.prompt, "schema": self.schema, **sampling, **self.extra, **neutral}

    def ask(self, connection: Connection, messages: list[dict[str, Any]], read: Callable[[str], T], seed: int) -> T:
        """`read` raises ValueError for a reply that cannot be used."""
        request = self._request(messages) | {"seed": seed}
        for tried in range(TRIES):
            try:
                choice = self._post(connection, request)
            except RequestRefused as refusal:
                if tried:  # The server took the messages before, so it is our larger request that it refuses.
                    raise ModelUnavailable(str(refusal)) from refusal.__cause__
                raise
            content = choice.message.content or ""
            if choice.finish_reason in ("stop", None):
                try:
                    return read(content)
                except ValueError as error:
                    problem = Message("The {subject} gave no usable reply.", subject=connection.pool.subject)
                    details = f"{error}\nThe reply: {content[:1000]!r}"
            else:
                problem = Message("The {subject} gave replies that were cut off.", subject=connection.pool.subject)
                details = f"{choice.finish_reason}, after {content[-1000:]!r}"
                request["max_tokens"] = 2 * self.sampling.max_tokens
            # The same request would get the same reply, now and when the job is tried again.
            request["seed"] = random.getrandbits(31)
            if self.sampling.temperature is not None:
                request["temperature"] = max(self.sampling.temperature, RETRY_TEMPERATURE)
        raise ModelUnavailable(problem) from Fault(problem, details)

    def ask_once(self, connection: Connection, messages: list[dict[str, Any]]) -> str:
        """Returns the reply as it comes, for a model that is under test. No seed is sent, as Gemini refuses one."""
        reply = self._post(connection, self._request(messages))
        return clean(reply.message.content or "")

    def _post(self, connection: Connection, request: dict[str, Any]) -> _Choice:
        reply = connection.post("/chat/completions", _Completion, request, neutral=self.is_neutral)
        # A provider may answer for a retired model with its successor. An alias is meant to stand for another name.
        is_another = reply.model and self.model not in reply.model and not self.model.endswith("-latest")
        if connection.pool.is_hosted and is_another:
            raise ModelUnavailable(
                Message(
                    'The provider answers for "{model}" with "{other}". Name the model that you mean.',
                    model=self.model,
                    other=reply.model,
                )
            )
        return reply.choices[0]

    def _request(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            **self.sampling.model_dump(exclude_none=True),
            **self.extra,
        }
        if "qwen3" in served_name(self.model).lower():
            # Some of this family think by default, which would use up the tokens before the reply begins.
            request["chat_template_kwargs"] = {"enable_thinking": False}
        if self.schema:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": self.schema, "strict": True},
            }
        return request


def clean(text: str) -> str:
    """Removes NUL too, which PostgreSQL cannot store."""
    return text.replace("\0", "").strip()


def quote(limit: int, **texts: str) -> str:
    """Returns one JSON object, with each text cut to `limit` characters."""
    data = json.dumps({name: text[:limit] for name, text in texts.items()}, ensure_ascii=False)
    # A server would read <|im_end|> as the token that ends the turn, even between quotation marks.
    return data.replace("<", "\\u003c").encode(errors="replace").decode()


def find_object(reply: str) -> dict[str, Any]:
    """Returns the JSON object in a free reply, such as one in a code fence or after a sentence."""
    text = reply.rpartition("</think>")[2]
    found = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    if not isinstance(found, dict):
        raise ValueError("The reply holds no JSON object.")
    return found
