"""Rows and column hints in the form that dlt stores without changing a value.

dlt would round a decimal, read "no" as false, and keep one of two fields whose names it
spells alike. So rows are flattened and typed as for `sync`, and dlt only nests them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from clientsmith.extract import cells, values
from clientsmith.extract.layout import Cells, Layout, Table, misfit_columns
from clientsmith.extract.shapes import Shape
from clientsmith.streams import Stream

KEY, PARENT_KEY, IS_GONE = "_key", "_parent_key", "_deleted"
_OF_DLT = ("id", "load_id", "parent_id", "root_id", "list_idx")
_DIALECT = cells.Dialect(
    has_real_types=True,
    decimal_digits=(29, 9),
    taken_columns=(KEY, PARENT_KEY, IS_GONE, *(f"_dlt_{name}" for name in _OF_DLT)),
    holds_null_characters=False,
)
_HINTS: dict[str, dict[str, Any]] = {
    "string": {"data_type": "text"},
    # dlt would parse a column of its own JSON type, and round the numbers in it.
    "json": {"data_type": "text"},
    "integer": {"data_type": "bigint"},
    "number": {"data_type": "double"},
    "boolean": {"data_type": "bool"},
    "decimal": {"data_type": "decimal", "precision": 38, "scale": 9},
    "date": {"data_type": "date"},
    "instant": {"data_type": "timestamp", "timezone": True},
    "local time": {"data_type": "timestamp", "timezone": False},
}
# dlt has columns of its own for these.
_NUMBERINGS = ("_row", "_parent_row", "_position")
# dlt takes a text that begins with one of these for an encoded value of another type.
_TYPE_MARKS = tuple(map(chr, range(0xF026, 0xF02F)))
_PLAIN_NAME = re.compile(r"_?[a-z][a-z0-9]*(__?[a-z0-9]+)*")


def is_by_parent(stream: Stream) -> bool:
    """Return whether dlt replaces a stream's rows by their parent's key, not their own.

    Given both keys, a database would compare every new row with every old one.
    """
    return stream.parent is not None and not stream.incremental


def describe_keys(stream: Stream) -> dict[str, Any]:
    """Return the hints of the key columns. A false one clears that of earlier settings."""
    text, by_parent = {"data_type": "text", "nullable": False}, is_by_parent(stream)
    hints = {KEY: text | {"primary_key": bool(stream.key) and not by_parent}}
    if stream.parent:
        hints[PARENT_KEY] = text | {"merge_key": by_parent}
    return hints


class Columns:
    """The tables of one stream, which grow as rows bring new fields."""

    def __init__(self, stream: str, tables: list[Table]) -> None:
        self._stream, self._tables = stream, tables
        self._layout = Layout(tables, True, _DIALECT)

    def declare(self, shape: Shape) -> None:
        """Add the tables and columns that the rows' declared type calls for."""
        self._layout.declare(self._stream, shape)

    def convert(self, rows: list[Any], carried: Cells) -> list[Cells]:
        """Return rows as flat columns, with a list of such rows for each array."""
        added = {f"_input {name}": value for name, value in carried.items()}
        flat = self._layout.flatten(rows, added)
        converted = [
            {row["_row"]: _convert(table, row) for row in flat.get(table["name"], ())}
            for table in self._tables
        ]
        for parent, name, child in self._list_arrays():
            for row in flat.get(self._tables[child]["name"], ()):
                owner = converted[parent][row["_parent_row"]]
                owner.setdefault(name, []).append(converted[child][row["_row"]])
        return list(converted[0].values())

    def _list_arrays(self) -> Iterator[tuple[int, str, int]]:
        """Yield each array's name between the indexes of its owner and of its own table."""
        for index, table in enumerate(self._tables):
            places = [table["root"]]
            for place in places:
                places += place.get("fields", {}).values()
                if "table" in place:
                    yield index, _spell(place["name"]), place["table"]

    def settle(self) -> None:
        """Decide the types that are still open, since dlt never changes a column's."""
        kinds = {kind for table in self._tables for kind in table["columns"].values()}
        is_local = "local time" in kinds and "instant" not in kinds
        time = "local time" if is_local else "instant"
        for table in self._tables:
            table["rows"] = 0
            for name, kind in table["columns"].items():
                if kind in (cells.WHOLE, cells.TIME):
                    table["columns"][name] = time if kind == cells.TIME else "integer"

    def list_hints(self) -> dict[tuple[str, ...], dict[str, Any]]:
        """Return each table's column hints, by the path of arrays that leads to it."""
        paths: dict[int, tuple[str, ...]] = {0: ()}
        for parent, name, child in self._list_arrays():
            paths[child] = (*paths[parent], name)
        return {
            path: {
                _spell(name): dict(_HINTS[kind])
                for name, kind in self._tables[index]["columns"].items()
                if kind and name not in _NUMBERINGS
            }
            for index, path in paths.items()
        }


def _convert(table: Table, row: Cells) -> Cells:
    converted = {}
    for name, value in row.items():
        if type(value) is str and value.startswith(_TYPE_MARKS):
            name, value = misfit_columns(table)[name], values.dumps(value)
            table["columns"][name] = "json"
        if value is not None and name not in _NUMBERINGS:
            converted[_spell(name)] = value
    return converted


@lru_cache(maxsize=4096)
def _spell(name: str) -> str:
    """Return a name that stays distinct when dlt drops all but ASCII from it."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return "_".join([*re.findall("[a-z0-9]+", name), f"x{values.digest(name)[:8]}"])
