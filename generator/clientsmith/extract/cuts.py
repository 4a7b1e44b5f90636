"""Where a limit has cut a page, so that a resumed run finds the place if rows move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from clientsmith.extract import values
from clientsmith_runtime.paging import identity
from clientsmith_runtime.paging.vocabulary import stems_of

_DIGEST_LENGTH = 12


class Rest(NamedTuple):
    """What is left to write of a page that was fetched again."""

    rows: list[Any]
    passed: list[Any]
    """The page's other rows."""
    is_ahead: bool = False
    """Whether the cut has moved on to a later page."""
    is_sure: bool = True


@dataclass(frozen=True)
class Cut:
    """The digests of a page's rows on both sides of a cut. States store these fields."""

    written: Sequence[str]
    unwritten: Sequence[str]

    @classmethod
    def after(cls, count: int, rows: list[Any], keys: Sequence[Any]) -> Self:
        """Return the cut after `count` of a page's rows. `keys` is from `keys_of`."""
        digests = _digests(keys or rows)
        return cls(digests[:count], digests[count:])

    def rest_of(self, rows: list[Any], keys: Sequence[Any]) -> Rest:
        """Return the rows after the cut, in a page as the server sends it now."""
        digests, count = _digests(keys or rows), len(self.written)
        if digests[:count] == list(self.written):
            return Rest(rows[count:], rows[:count])
        written, unwritten = set(self.written), set(self.unwritten)
        if len(written | unwritten) < count + len(self.unwritten):
            # Some rows were alike, so there is no telling which of them were written.
            return Rest(rows[count:], rows[:count], is_sure=False)
        is_ahead, is_sure = False, True
        if self.unwritten[0] in digests:
            start = digests.index(self.unwritten[0])
        elif self.written[-1] in digests:
            start = digests.index(self.written[-1]) + 1
        elif unwritten.isdisjoint(digests) and written.issuperset(digests[-1:]):
            start, is_ahead = len(rows), True
        else:
            # Without keys, the same rows may only have been edited.
            start, is_sure = (0 if keys else count), False
        rest = Rest([], [], is_ahead, is_sure)
        # An unknown row before the cut is from an earlier page, or came in behind us.
        for index, (row, digest) in enumerate(zip(rows, digests, strict=True)):
            is_new = digest in unwritten or (index >= start and digest not in written)
            (rest.rows if is_new else rest.passed).append(row)
        return rest


def keys_of(rows: list[Any], key: Any, path: str) -> Sequence[Any]:
    """Return the rows' keys, or none. `key` is the style's, and `path` the operation's."""
    if key is False:
        return ()
    if key:
        fields = [key] if isinstance(key, str) else key
        return identity.with_stated_key(rows, fields).keys
    noun = frozenset(stems_of(path.rstrip("/").rpartition("/")[2]))
    page = identity.with_inferred_key(rows, noun)
    return page.keys if page.trust is identity.Trust.LIKELY else ()


def _digests(rows: Sequence[Any]) -> list[str]:
    return [values.digest(row)[:_DIGEST_LENGTH] for row in rows]
