"""What a stream's settings say about one row: its key, its content, and if it is gone."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from clientsmith.extract import values
from clientsmith.extract.records import hint_at_fields
from clientsmith.streams import Since, Stream
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.watermarks import Point, point_of
from clientsmith_runtime.schema.json_data import MISSING, find

# PostgreSQL cannot index a text of more than about 2,700 bytes.
_LONGEST_KEY = 400
_NOT_DELETED: Sequence[Any] = (None, MISSING, False, "", {}, [], "0", "false", "False")
_canonical = json.JSONEncoder(sort_keys=True, default=str, separators=(",", ":")).encode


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
                None if value in (None, MISSING, "") else point_of(value),
                _links_of(row, carried, linked) if linked else None,
            )
        )
    return records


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
        value = find(row, field)
        if marks and value is not MISSING:
            if values.text_of(value) in map(values.text_of, marks):
                return True
        # Go writes the year 1 for a time that was never set.
        elif value not in _NOT_DELETED and not str(value).startswith("0001-01-01"):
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


def find_clash(records: list[Record]) -> str | None:
    """Return a key that two different rows of a page have, if there is one."""
    hashes: dict[str, int] = {}
    for record in records:
        if hashes.setdefault(record.key, record.hash) != record.hash:
            return record.key
    return None
