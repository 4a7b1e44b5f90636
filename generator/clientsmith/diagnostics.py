"""What the generator tells its user: errors that stop it and warnings that do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class InputError(Exception):
    """Bad input. The message names the file, the place in it and what to do."""


@dataclass(frozen=True)
class Flaw:
    """A kind of fault in a spec. Its code is stable: users search and filter by it."""

    code: str
    remedy: str


@dataclass(frozen=True)
class Diagnostic:
    flaw: Flaw
    pointer: str
    message: str


class Diagnostics:
    """The warnings of one run, each kept once, in the order found."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}

    def warn(self, flaw: Flaw, pointer: str, message: str) -> None:
        self._found[Diagnostic(flaw, pointer, message)] = None

    def keep(self, is_wanted: Callable[[str], bool]) -> None:
        """Drop the warnings whose pointer is not wanted."""
        self._found = {each: None for each in self._found if is_wanted(each.pointer)}

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)
