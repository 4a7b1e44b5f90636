"""What the generator tells its user: errors that stop it and warnings that do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 model" or "1,200 models"."""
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
    """One warning: a flaw, its place in the spec and what was found there."""

    flaw: Flaw
    pointer: str
    message: str


class Diagnostics:
    """The warnings of one run, each kept once, in the order found."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}

    def warn(self, flaw: Flaw, pointer: str, message: str) -> None:
        """Record a warning, unless the same one is already recorded."""
        self._found[Diagnostic(flaw, pointer, message)] = None

    def keep(self, is_wanted: Callable[[str], bool]) -> None:
        """Drop the warnings whose pointer is not wanted."""
        self._found = {each: None for each in self._found if is_wanted(each.pointer)}

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)
