"""Running many calls at once, with their results in order.

Only the types are here. A client loads `jobs` and `ordering` at its first `map`.
"""

from __future__ import annotations

from collections.abc import AsyncIterable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..errors import ClientsmithError
from ..operations import Result

Input = TypeVar("Input")
Many = Iterable[Input] | AsyncIterable[Input]


@dataclass(frozen=True)
class Outcome(Generic[Input, Result]):
    """The result or the error of one call, as `client.map_outcomes` yields it.

    Test `error`, because a call that succeeds may also have None as its result:

        for outcome in client.map_outcomes(get_pet, [1, 2, 3]):
            print(outcome.input, outcome.error or outcome.result)
    """

    input: Input
    """The value from which the call was made."""
    result: Result | None = None
    """The response's body as its declared type, or None if the call failed."""
    error: ClientsmithError | None = None
    """The error that the call raised, or None if it succeeded."""
