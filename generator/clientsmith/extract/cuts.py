"""Where a limit has cut a page, so that a resumed run finds the place if rows move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from clientsmith.extract import values
from clientsmith_runtime.paging.paths import select
from clientsmith_runtime.schema.json_data import MISSING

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

    key: Sequence[str]
    """The fields that the digests are of. With none, they are of whole rows."""
    written: Sequence[str]
    unwritten: Sequence[str]

    @classmethod
    def between(cls, written: list[Any], unwritten: list[Any], key: Any) -> Self:
        """Return the cut between two parts of a page. `key` is the style's setting."""
        rows = written + unwritten
        fields = _choose_key(rows, key)
        digests = _digests(rows, fields)
        return cls(fields, digests[: len(written)], digests[len(written) :])

    def rest_of(self, rows: list[Any]) -> Rest:
        """Return the rows after the cut, in a page as the server sends it now."""
        digests, count = _digests(rows, self.key), len(self.written)
        if digests[:count] == list(self.written):
            return Rest(rows[count:], rows[:count])
        written, unwritten = set(self.written), set(self.unwritten)
        if len(written | unwritten) < count + len(self.unwritten):
            # Some rows were alike, so there is no telling which of them were written.
            return Rest(rows, [], is_sure=False)
        is_ahead, is_sure = False, True
        if self.unwritten[0] in digests:
            start = digests.index(self.unwritten[0])
        elif self.written[-1] in digests:
            start = digests.index(self.written[-1]) + 1
        elif unwritten.isdisjoint(digests) and written.issuperset(digests[-1:]):
            start, is_ahead = len(rows), True
        else:
            start, is_sure = 0, False
        rest = Rest([], [], is_ahead, is_sure)
        # An unknown row before the cut is from an earlier page, or came in behind us.
        for index, (row, digest) in enumerate(zip(rows, digests, strict=True)):
            is_new = digest in unwritten or (index >= start and digest not in written)
            (rest.rows if is_new else rest.passed).append(row)
        return rest


def _choose_key(rows: list[Any], key: Any) -> list[str]:
    """Return fields that tell the rows apart, since their other fields may change."""
    if key is False:
        return []
    fields = [key] if isinstance(key, str) else list(key or ["id"])
    is_whole = all(select(row, name) is not MISSING for row in rows for name in fields)
    return fields if is_whole and len(set(_digests(rows, fields))) == len(rows) else []


def _digests(rows: list[Any], key: Sequence[str]) -> list[str]:
    identities = ([select(row, name) for name in key] or row for row in rows)
    return [values.digest(each)[:_DIGEST_LENGTH] for each in identities]
