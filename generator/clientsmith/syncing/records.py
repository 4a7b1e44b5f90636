"""What a stream's settings say about one row: its key, its content, and if it is gone."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from clientsmith.extract import values
from clientsmith.extract.records import hint_at_fields
from clientsmith.extract.shapes import Shape
from clientsmith.streams import Since, Stream
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.watermarks import Point, point_of
from clientsmith_runtime.schema.json_data import MISSING, find

# PostgreSQL cannot index a text of more than about 2,700 bytes.
_LONGEST_KEY = 400
_YES = re.compile(r"true|yes|[ty]|deleted|removed|.*[1-9].*", re.IGNORECASE | re.DOTALL)
# Go, MySQL and others write such times for one that was never set.
_NO = re.compile(
    r"false|no|[fn]|null|none|[-0:. TZ]*|(0001-01-01|1970-01-01|9999-12-31).*",
    re.IGNORECASE,
)
_canonical = json.JSONEncoder(
    sort_keys=True, check_circular=False, default=str, separators=(",", ":")
).encode


class Record(NamedTuple):
    """A row as the server sent it, with what a merge needs to know."""

    row: Any
    key: str
    """The keys of its ancestors and its own, with a slash between any two values."""
    hash: int
    is_gone: bool
    point: Point | None
    """Its value of the incremental field."""
    links: str | None
    """As JSON, its values of the fields that child streams take."""


def read_records(
    stream: Stream,
    rows: list[Any],
    parent_key: str,
    carried: dict[str, Any],
    linked: Sequence[str],
) -> list[Record]:
    """Return a page's records, or raise StreamError for a key that is missing."""
    field = stream.incremental.field if isinstance(stream.incremental, Since) else None
    prefix, salt = parent_key and f"{parent_key}/", _canonical(carried)
    records = []
    for row in rows:
        content = hashlib.blake2b((salt + _canonical(row)).encode(), digest_size=8)
        key = _key_of(stream, row) if stream.key else content.hexdigest()
        value = find(row, field) if field else None
        records.append(
            Record(
                row,
                prefix + key,
                int.from_bytes(content.digest(), signed=True),
                bool(stream.deleted_when) and _is_tombstone(stream, row),
                None if value in (None, MISSING, "") else _point_of(stream, value),
                _links_of(row, carried, linked) if linked else None,
            )
        )
    return records


def _point_of(stream: Stream, value: Any) -> Point:
    try:
        return point_of(value)
    except StreamError as error:
        raise StreamError(f"{stream.origin('incremental.field')}: {error}") from None


def _key_of(stream: Stream, row: Any) -> str:
    parts = [find(row, field) for field in stream.key]
    if type(parts[0]) is int and len(parts) == 1:
        return str(parts[0])
    if all(part is None or part is MISSING for part in parts):
        hint = hint_at_fields(stream.key[0], row) if isinstance(row, dict) else ""
        hint = "" if parts[0] is None else hint
        raise StreamError(
            f"{stream.origin('key')}: a row has no value for the key"
            f" {', '.join(stream.key)}{hint}"
        )
    key = "/".join(map(_escape, parts))
    return key if len(key) <= _LONGEST_KEY else f"#{values.digest(key)}"


def _escape(value: Any) -> str:
    """Return a part of a key. It is the same for 7 and "7", as servers waver there."""
    if value is None or value is MISSING:
        return "%"
    text = values.text_of(values.as_key(value))
    return quote(text, safe=" :@+,", errors="surrogatepass") or "%%"


def _is_tombstone(stream: Stream, row: Any) -> bool:
    for field, marks in stream.deleted_when.items():
        if (value := find(row, field)) is MISSING:
            continue
        if marks and values.text_of(value) in map(values.text_of, marks):
            return True
        if marks or not value or (isinstance(value, str) and _NO.fullmatch(value)):
            continue
        if isinstance(value, str) and not _YES.fullmatch(value):
            raise StreamError(
                f"{stream.origin('deleted_when')}: {field} has the value {value!r:.60},"
                f" which says neither yes nor no. List those that mark a deleted row, as"
                f" in {{{field}: [deleted]}}"
            )
        return True
    return False


def _links_of(row: Any, carried: dict[str, Any], fields: Sequence[str]) -> str:
    found = {}
    for field in fields:
        name = field.removeprefix("_input.")
        value = carried[name] if name != field and name in carried else find(row, field)
        if value is not MISSING:
            found[field] = value
    return values.dumps(found)


def check_key_fields(stream: Stream, rows: list[Any], shape: Shape) -> None:
    """Raise StreamError for a part of the key that neither the spec nor a page has."""
    for field in stream.key if rows else ():
        if not shape.at(field).kinds and all(
            find(row, field) is MISSING for row in rows
        ):
            raise StreamError(
                f"{stream.origin('key')}: neither the spec nor the rows have the field"
                f" {field!r}{hint_at_fields(field, rows[0])}"
            )


def find_clash(records: list[Record]) -> str | None:
    """Return a key that two different rows of a page have, if there is one."""
    hashes: dict[str, int] = {}
    for record in records:
        if hashes.setdefault(record.key, record.hash) != record.hash:
            return record.key
    return None
