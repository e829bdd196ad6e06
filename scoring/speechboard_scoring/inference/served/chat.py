"""Asking a chat model until its reply can be used."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, Field

from speechboard_scoring.inference.served.pool import Fault

if TYPE_CHECKING:
    from speechboard_scoring.inference.served.connection import Connection

TRIES = 4
RETRY_TEMPERATURE = 0.7

T = TypeVar("T")


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class Chat:
    """With the item, its fields decide a result: they are a stage's recipe."""

    model: str
    prompt: str
    temperature: float
    max_tokens: int
    schema: dict[str, Any] | None = None

    def ask(self, connection: "Connection", messages: list[dict[str, Any]], read: Callable[[str], T], seed: int) -> T:
        """`read` raises ValueError for a reply that cannot be used."""
        request: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "seed": seed,
        }
        if "qwen3" in self.model.lower():
            # Some of this family think by default, which would use up the tokens before the reply begins.
            request["chat_template_kwargs"] = {"enable_thinking": False}
        if self.schema:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": self.schema, "strict": True},
            }
        for _ in range(TRIES):
            choice = connection.post("/chat/completions", _Completion, json=request).choices[0]
            content = choice.message.content or ""
            if choice.finish_reason in ("stop", None):
                try:
                    return read(content)
                except ValueError as error:
                    fault = Fault("gave no usable reply", f"{error}\nThe reply: {content[:1000]!r}")
            else:
                fault = Fault("gave replies that were cut off", f"{choice.finish_reason}, after {content[-1000:]!r}")
                request["max_tokens"] = 2 * self.max_tokens
            # The same request would get the same reply, now and when the job is tried again.
            request |= {"seed": random.getrandbits(31), "temperature": max(self.temperature, RETRY_TEMPERATURE)}
        raise connection.pool.unavailable(fault) from fault


def clean(text: str) -> str:
    """Without NUL, which PostgreSQL cannot store."""
    return text.replace("\0", "").strip()


def quote(limit: int, **texts: str) -> str:
    """One JSON object, with each text cut to `limit` characters."""
    data = json.dumps({name: text[:limit] for name, text in texts.items()}, ensure_ascii=False)
    # A server would read <|im_end|> as the token that ends the turn, even between quotation marks.
    return data.replace("<", "\\u003c").encode(errors="replace").decode()
