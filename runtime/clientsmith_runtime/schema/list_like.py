"""The types of array arguments. Only type checkers read this module."""

from collections.abc import Iterator, Sequence, Set
from typing import Any, Protocol, TypeAlias, TypeVar

Item = TypeVar("Item", covariant=True)


class _SequenceButNotText(Protocol[Item]):
    """Any sequence except `str` and `bytes`, whose `in` does not take every object."""

    def __iter__(self) -> Iterator[Item]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def count(self, value: Any, /) -> int:
        """Return how often a value occurs. This keeps mappings out."""


ListLike: TypeAlias = _SequenceButNotText[Item] | Set[Item]
"""A list, a tuple or a set. Unlike `Sequence[str]`, it does not take a lone string."""
SequenceOrSet: TypeAlias = Sequence[Item] | Set[Item]
"""The same for the values of an enum, which no lone string can pass for."""
