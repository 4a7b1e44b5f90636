"""What a test tells the fake about one endpoint, and what it learns from it."""

from __future__ import annotations

import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, Self, TypeVar

import httpx

from ..base.checks import check_number
from ..errors import ConfigError
from ..messages.request import Request
from ..schema.json_data import MISSING, to_json_data

Result = TypeVar("Result")
Error = TypeVar("Error")
Item = TypeVar("Item")
_FAILURES = {
    "connect": httpx.ConnectError,
    "timeout": httpx.ReadTimeout,
    "transfer": httpx.ReadError,
}


@dataclass(frozen=True)
class Received:
    """One request. A retry or a further page is another."""

    name: str
    arguments: dict[str, Any] = field(repr=False)  # they may be secret
    """As the caller gave them, without those that are None."""
    request: Request
    """With its whole body as bytes."""


@dataclass(frozen=True)
class Reply:
    """Any reply. Without a body it has the example; without a status it is a success."""

    status: int | None = None
    body: Any = MISSING
    _: KW_ONLY
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pages:
    rows: list[list[Any]]


class Stub(Generic[Result, Error, Item]):
    """An endpoint's answers. They are given in order, and the last one repeats."""

    def __init__(self) -> None:
        self.calls: list[Received] = []
        self._answers: list[Callable[[Received], Any]] = []
        self._used = 0
        self._lock = threading.Lock()

    def returns(self, result: Result | Reply, *later: Result | Reply) -> Self:
        for each in (result, *later):
            self._add(each)
        return self

    def pages(self, first: Sequence[Item], *later: Sequence[Item]) -> Self:
        """The items of each page. Each request gets the page that it asks for."""
        return self._add(Pages([to_json_data(page) for page in (first, *later)]))

    def fails(
        self,
        status: int,
        body: Error = MISSING,
        *,
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        check_number("fails: status", status, least=300, whole=True)
        return self._add(Reply(status, body, headers=headers or {}))

    def disconnects(
        self, layer: Literal["connect", "timeout", "transfer"] = "connect"
    ) -> Self:
        """A NetworkError. Only with "connect" can the server not have acted."""
        if layer not in _FAILURES:
            raise ConfigError(f"disconnects takes one of {', '.join(_FAILURES)}")

        def fail(_: Received) -> Result:
            raise _FAILURES[layer]("the fake was told to fail")

        return self.answers(fail)

    def answers(
        self,
        function: Callable[[Received], Result | Reply | Awaitable[Result | Reply]],
    ) -> Self:
        self._answers.append(function)
        return self

    def _add(self, answer: Any) -> Self:
        return self.answers(lambda _: answer)

    def _next(self, received: Received) -> Callable[[Received], Any]:
        with self._lock:
            self.calls.append(received)
            self._used = min(self._used + 1, len(self._answers))
            return self._answers[self._used - 1] if self._used else lambda _: Reply()
