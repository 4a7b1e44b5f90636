"""What a test tells the fake about one endpoint, and what it learns from it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, Self, TypeVar

import httpx

from ..base.checks import check_number
from ..base.lock import state_lock
from ..errors import ConfigError
from ..messages.request import Request
from ..schema.json_data import MISSING, to_json_data
from .jobs import Job

Result = TypeVar("Result")
Error = TypeVar("Error")
Item = TypeVar("Item")
_NETWORK_ERRORS = {
    "connect": httpx.ConnectError,
    "timeout": httpx.ReadTimeout,
    "transfer": httpx.ReadError,
}


@dataclass(frozen=True)
class Received:
    """One request that the fake received. A retry or a further page is another.

    For example: `assert fake.calls[-1].arguments == {"pet_id": 7}`.
    """

    name: str
    """The endpoint's name, such as "pets.get_pet"; outside the spec, "GET /path"."""
    arguments: dict[str, Any] = field(repr=False)
    """The caller's arguments that are not None. They may be secret, so no repr has them."""
    request: Request
    """The request as it was signed, with its whole body as bytes."""


@dataclass(frozen=True)
class Reply:
    """A response of any status, body and headers, even one that breaks the spec.

    For example: `fake.on(get_pet).returns(Reply(200, {"name": 5}))`.
    """

    status: int | None = None
    """By default, the first successful status in the spec that fits the body."""
    body: Any = MISSING
    """A model, JSON data, text or bytes. By default, the example for the status."""
    _: KW_ONLY
    headers: Mapping[str, str] = field(default_factory=dict)
    """A Content-Type among these chooses one of the spec's media types."""


@dataclass(frozen=True)
class Pages:
    """An answer that depends on which page the request asks for."""

    items_by_page: list[list[Any]]


class Stub(Generic[Result, Error, Item]):
    """The answers of one endpoint. They are given in order, and the last one repeats.

        fake.on(get_pet).disconnects().fails(503).returns(Pet(name="Rex"))

    Each method adds to the answers and returns the stub. Until there is one, the
    endpoint answers with its example.
    """

    calls: list[Received]
    """The requests that this endpoint has received, in order."""

    def __init__(self) -> None:
        self.calls = []
        self._answers: list[Callable[[Received], Any]] = []
        self._used_count = 0

    def returns(self, result: Result | Reply, *later: Result | Reply) -> Self:
        """Answer with each result or `Reply` in turn. A stream's result is a list."""
        for each in (result, *later):
            self._add(each)
        return self

    def pages(self, first: Sequence[Item], *later: Sequence[Item]) -> Self:
        """Answer with the page that a request asks for. Each argument is a page's items.

        Cursors, links and totals are filled in. If the endpoint has no built-in style of
        pagination, its call raises ConfigError.
        """
        return self._add(Pages([to_json_data(page) for page in (first, *later)]))

    def runs_job(self, result: Any = MISSING, *, polls: int = 2) -> Self:
        """Start a long job for `client.poll`, which ends with `result` or an example.

        It is still running at the first `polls` requests for its status.
        """
        return self._add(Job(to_json_data(result), polls, has_failed=False))

    def fails_job(
        self, reason: Any = "the fake was told to", *, polls: int = 2
    ) -> Self:
        """Start a long job for `client.poll`, which fails with this reason."""
        return self._add(Job(to_json_data(reason), polls, has_failed=True))

    def fails(
        self,
        status: int,
        body: Error = MISSING,
        *,
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        """Answer with an error.

        Args:
            status: The status, which is 300 or more.
            body: The error's body. By default, the example for that status.
            headers: Headers such as Retry-After.

        Raises:
            ConfigError: The status is not that of an error.
        """
        check_number("fails: status", status, least=300, whole=True)
        return self._add(Reply(status, body, headers=headers or {}))

    def disconnects(
        self, layer: Literal["connect", "timeout", "transfer"] = "connect"
    ) -> Self:
        """Fail with a NetworkError.

        Args:
            layer: Where the request fails. Only with "connect" does the client know
                that the server has not acted, and so retry any method.

        Raises:
            ConfigError: The layer is not one of the three.
        """
        if layer not in _NETWORK_ERRORS:
            raise ConfigError(f"disconnects takes one of {', '.join(_NETWORK_ERRORS)}")

        def fail(_: Received) -> Result:
            raise _NETWORK_ERRORS[layer]("the fake was told to fail")

        return self.answers(fail)

    def answers(
        self,
        function: Callable[[Received], Result | Reply | Awaitable[Result | Reply]],
    ) -> Self:
        """Answer with the result or `Reply` that a function returns for each request.

            fake.on(get_pet).answers(lambda call: pets[call.arguments["pet_id"]])

        The function may be async if the client is an `AsyncClient`.
        """
        self._answers.append(function)
        return self

    def _add(self, answer: Any) -> Self:
        return self.answers(lambda _: answer)

    def _receive(self, received: Received) -> Callable[[Received], Any]:
        with state_lock:
            self.calls.append(received)
            if not self._answers:
                return lambda _: Reply()
            self._used_count = min(self._used_count + 1, len(self._answers))
            return self._answers[self._used_count - 1]


def receive(stub: Stub[Any, Any, Any], request: Received) -> Callable[[Received], Any]:
    """Record a request in a stub, and return the function that is next to answer."""
    return stub._receive(request)  # noqa: SLF001
