"""A stream's state and parts, which are kept in the destination beside its rows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.databases import Database
from clientsmith.extract.layout import Table
from clientsmith.syncing.parts import Part, Progress
from clientsmith.syncing.watermarks import Span

FORMAT = 1
"""The version of the state, and of the tables of parts and of staged rows."""
_STATES, _PARTS = "_clientsmith_streams", "_clientsmith_parts"
_STATE_COLUMNS = {"name": "string", "state": "json"}
_PART_COLUMNS = {
    **dict.fromkeys(("stream", "part", "inputs", "watermark"), "string"),
    **dict.fromkeys(("is_due", "read_number", "is_whole", "is_by_position"), "integer"),
    **dict.fromkeys(("reached", "progress"), "string"),
    "refusals": "integer",
}
_PENDING = "stream = $1 AND (is_due = 1 OR progress IS NOT NULL)"
_PARTS_AT_ONCE = 500


@dataclass
class State:
    """What the destination knows of a stream, apart from its parts."""

    api: str
    subject: str = ""
    """A digest of the settings that decide its rows."""
    children: dict[str, list[str]] = field(default_factory=dict)
    """The fields that are recorded for each child stream."""
    tables: list[Table] = field(default_factory=list)
    rows: int = 0
    """The rows in its main table."""
    fetched: int = 0
    """The rows that have ever been staged, which numbers them."""
    rewrites: bool = False
    """Whether the staged rows replace even those that have not changed."""
    starting_over: Literal["", "by itself", "on request"] = ""
    """Why a read of everything has begun, until it is merged."""
    run: int | None = None
    readers: dict[str, int] = field(default_factory=dict)
    """The reader that may write each slice. It is the last one to have begun."""


class Slice(NamedTuple):
    """The parts whose keys are from `first` to `last`."""

    first: str
    last: str


def create_tables(database: Database) -> None:
    """Create the tables that all streams share, unless they exist."""
    with database.changing_shared_tables():
        if not database.list_columns(_STATES):
            database.create(_STATES, _STATE_COLUMNS, "name")
        if not database.list_columns(_PARTS):
            database.create(_PARTS, _PART_COLUMNS)
            database.index(_PARTS, "stream", "part")
        # A database that cannot be written says so now, and not for each stream.
        database.execute(f"DELETE FROM {database.name(_STATES)} WHERE 1 = 0")


class Store:
    """The state and the parts of one stream."""

    def __init__(self, database: Database, stream: str) -> None:
        self.database, self.stream = database, stream
        self.parts = database.name(_PARTS)
        """The table of all streams' parts, for statements."""
        self._states = database.name(_STATES)

    def load(self, clause: str = "") -> State | None:
        """Return the state, or raise InputError if it is damaged or too new."""
        query = f"SELECT state FROM {self._states} WHERE name = $1 {clause}"
        if not (rows := self.database.execute(query, self.stream)):
            return None
        place = f"The state of {self.stream} in {self.database.label}"
        try:
            data = json.loads(rows[0][0])
            if data.pop("format") > FORMAT:
                raise InputError(f"{place} was written by a newer Clientsmith.")
            return State(**data)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{place} is damaged. Delete its row in {_STATES} and drop its tables,"
                " and the next run loads them again."
            ) from None

    @contextmanager
    def changing(self, new: State | None = None) -> Iterator[State]:
        """Provide the state, and commit it in one transaction with what the block does."""
        with self.database.transaction():
            stored = self.load(self.database.row_lock)
            if not (state := stored or new):
                raise InputError(f"The state of {self.stream} was deleted meanwhile.")
            yield state
            text = json.dumps({"format": FORMAT, **vars(state)})
            if stored:
                statement = f"UPDATE {self._states} SET state = $2 WHERE name = $1"
            else:
                statement = f"INSERT INTO {self._states} VALUES ($1, $2)"
            self.database.execute(statement, self.stream, text)

    def update_parts(self, assignments: str, condition: str = "1 = 1") -> None:
        """Change those of the stream's parts that meet a condition."""
        self.database.execute(
            f"UPDATE {self.parts} SET {assignments} WHERE stream = $1 AND ({condition})",
            self.stream,
        )

    def read_again(self, condition: str) -> bool:
        """Begin a second series for the parts that meet a condition. Return if any do."""
        if not self.count_parts(condition):
            return False
        self.database.execute(
            f"UPDATE {self.parts} SET progress = $2 WHERE stream = $1 AND ({condition})",
            self.stream,
            _dump(asdict(Progress(is_second=True))),
        )
        return True

    def delete_parts(self, condition: str = "1 = 1", *arguments: Any) -> None:
        """Delete those of the stream's parts that meet a condition, which begins at $2."""
        statement = f"DELETE FROM {self.parts} WHERE stream = $1 AND ({condition})"
        self.database.execute(statement, self.stream, *arguments)

    def count_parts(self, condition: str = "1 = 1") -> int:
        """Return the number of the stream's parts that meet a condition."""
        source = f"{self.parts} WHERE stream = $1 AND ({condition})"
        return self.database.count(source, self.stream)

    def save_parts(self, parts: Sequence[Part]) -> None:
        """Store parts in place of those that have their keys."""
        for start in range(0, len(parts), _PARTS_AT_ONCE):
            keys = [part.key for part in parts[start : start + _PARTS_AT_ONCE]]
            marks = ", ".join(f"${number + 2}" for number in range(len(keys)))
            self.delete_parts(f"part IN ({marks})", *keys)
        self.database.insert(_PARTS, _PART_COLUMNS, [*map(self._to_row, parts)])

    def cut_slices(self, wanted: int) -> list[Slice]:
        """Return about so many slices, which hold all the parts that need reading."""
        query = (
            "SELECT min(part), max(part) FROM (SELECT part, ntile($2) OVER (ORDER BY part)"
            f" AS slice FROM {self.parts} WHERE {_PENDING}) AS sliced"
            " GROUP BY slice ORDER BY slice"
        )
        return [
            Slice(*row) for row in self.database.execute(query, self.stream, wanted)
        ]

    def list_pending(self, within: Slice) -> Iterator[Part]:
        """Yield the parts of a slice that need reading. They may be saved meanwhile."""
        lowest, comparison = within.first, ">="
        while rows := self.database.execute(
            f"SELECT {', '.join(_PART_COLUMNS)} FROM {self.parts} WHERE {_PENDING}"
            f" AND part {comparison} $2 AND part <= $3 ORDER BY part LIMIT {_PARTS_AT_ONCE}",
            *(self.stream, lowest, within.last),
        ):
            yield from map(_from_row, rows)
            lowest, comparison = rows[-1][1], ">"

    def _to_row(self, part: Part) -> dict[str, Any]:
        return {
            "stream": self.stream,
            "part": part.key,
            "inputs": part.inputs,
            "watermark": _dump(part.watermark),
            "is_due": int(part.is_due),
            "read_number": part.read,
            "is_whole": int(part.is_whole),
            "is_by_position": int(part.is_by_position),
            "reached": _dump(part.reached),
            "progress": _dump(part.progress and asdict(part.progress)),
            "refusals": part.refusals,
        }


def _dump(value: Any) -> str | None:
    return None if value is None else values.dumps(value)


def _from_row(row: Sequence[Any]) -> Part:
    cells = dict(zip(_PART_COLUMNS, row, strict=True))
    if progress := _load(cells["progress"]):
        span = progress["span"] and Span(**progress["span"])
        progress = Progress(**progress | {"span": span})
    return Part(
        key=cells["part"],
        inputs=cells["inputs"],
        watermark=_load(cells["watermark"]),
        is_due=bool(cells["is_due"]),
        read=cells["read_number"],
        is_whole=bool(cells["is_whole"]),
        reached=_load(cells["reached"]),
        is_by_position=bool(cells["is_by_position"]),
        progress=progress,
        refusals=cells["refusals"] or 0,
    )


def _load(text: str | None) -> Any:
    return text and values.loads(text)
