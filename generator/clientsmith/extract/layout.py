"""Flattening nested rows into tables.

The layout is JSON data, so that it can be stored for a resumed run.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from clientsmith.extract import cells, values
from clientsmith.extract.shapes import Shape
from clientsmith.names import snake

# Beyond these, values stay JSON. Each field may need two of SQLite's 2,000 columns.
MOST_FIELDS = 900
MOST_TABLES = 200
DEEPEST = 6
# This is in bytes, because a table's name may become a file's name.
_LONGEST_NAME = 150
_RESERVED_COLUMNS = ("_row", "_parent_row", "_position", "_empty", "_rest")

Cells = dict[str, Any]
Rows = dict[str, list[Cells]]


class Field(TypedDict):
    """A place in the rows. Drift can make one a column, an object and an array at once."""

    name: str
    fields: NotRequired[dict[str, "Field"]]
    table: NotRequired[int]
    misfits: NotRequired[str]
    """The column for the values that its own column would change."""


class Table(TypedDict):
    """The columns of one table, and how the fields of a row map to them."""

    name: str
    columns: dict[str, str | None]
    """The kind of each column, or None until a value decides it."""
    names: list[str]
    """The column names that are taken, case-folded."""
    root: Field
    added: Field
    """The fields that do not come from the row itself, such as `_parent_id`."""
    rows: int
    formats: NotRequired[dict[str, str]]
    """For real types: date, date-time, decimal or text, for each declared string."""


@dataclass(slots=True)
class _Row:
    table: Table
    cells: Cells
    id: Any
    output: Rows
    empty: dict[str, Any] = field(default_factory=dict)
    rest: dict[str, dict[str, Any]] = field(default_factory=dict)


def _claim_name(name: str, taken: list[str]) -> str:
    """Return `name`, shortened and numbered as needed, and add it to `taken`."""
    stem = name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.append(name.casefold())
    return name


def errors_table(name: str) -> str:
    """Return the name of the table for the failures of the table `name`."""
    return f"{name}_errors"


def misfit_columns(table: Table) -> dict[str, str]:
    """Return the column that takes, or would take, the misfits of each column."""
    found, taken = {}, list(table["names"])
    places = [table["root"], table["added"]]
    for place in places:
        places += place.get("fields", {}).values()
        name = place["name"]
        found[name] = place.get("misfits") or _claim_name(f"{name}__json", taken)
    return found


def _declare_column(table: Table, name: str, shape: Shape, has_formats: bool) -> None:
    kind = table["columns"][name] = cells.declared_kind(shape)
    if has_formats and kind == "string":
        [only, *others] = shape.formats
        table.setdefault("formats", {})[name] = "text" if others else only


class Layout:
    """The tables of an extract, which grow as rows bring new fields."""

    def __init__(self, tables: list[Table], is_typed: bool) -> None:
        self.tables, self._is_typed = tables, is_typed

    def declare(self, name: str, shape: Shape, has_formats: bool = False) -> None:
        """Create the tables and columns that the rows' declared type calls for.

        It goes breadth first, so that shallow fields are the first to get names and
        columns. With `has_formats`, the tables also record the formats of their text.
        """
        table = self._add_table(name, is_child=False)
        shapes = {name: shape}
        waiting = deque([(table, table["root"], shape, frozenset[type](), 0)])
        while waiting:
            table, place, shape, ancestors, depth = waiting.popleft()
            inner = shape.item if shape.kinds == {"array"} else shape
            is_root = place is table["root"]
            may_expand = depth < DEEPEST and ancestors.isdisjoint(inner.models)
            has_room = len(table["names"]) + len(shape.fields) <= MOST_FIELDS
            if shape.kinds == {"object"} and (is_root or (may_expand and has_room)):
                place["fields"] = {}
                ancestors |= set(shape.models)
                for key, field_shape in shape.fields.items():
                    if new_field := self._add_field(table, place, key):
                        waiting.append(
                            (table, new_field, field_shape, ancestors, depth + 1)
                        )
            elif inner is not shape and may_expand and self._may_branch(table, place):
                child = self._add_child(table, place)
                if id_shape := shapes[table["name"]].fields.get("id"):
                    self._declare_parent_id(child, id_shape, has_formats)
                shapes[child["name"]] = inner
                waiting.append((child, child["root"], inner, ancestors, depth))
            elif not is_root:
                _declare_column(table, place["name"], shape, has_formats)
            elif not shape.kinds & {"map", "object"} and cells.declared_kind(shape):
                _declare_column(table, _name_root(table)["name"], shape, has_formats)
        for table in self.tables:
            table["columns"]["_empty"] = "json"

    def _declare_parent_id(self, child: Table, shape: Shape, has_formats: bool) -> None:
        if place := self._add_field(child, child["added"], "_parent_id"):
            _declare_column(child, place["name"], shape, has_formats)

    def _add_table(self, name: str, is_child: bool) -> Table:
        key_columns = _RESERVED_COLUMNS[:3] if is_child else _RESERVED_COLUMNS[:1]
        table = Table(
            name=name,
            columns=dict.fromkeys(key_columns, "integer"),
            names=list(_RESERVED_COLUMNS),
            root={"name": ""},
            added={"name": "", "fields": {}},
            rows=0,
        )
        self.tables.append(table)
        return table

    def _may_branch(self, table: Table, place: Field) -> bool:
        return place is not table["root"] and len(self.tables) < MOST_TABLES

    def _add_child(self, table: Table, place: Field) -> Table:
        taken = [each["name"] for each in self.tables]
        taken.append(errors_table(taken[0]))
        name = _claim_name(
            f"{table['name']}_{place['name']}", [each.casefold() for each in taken]
        )
        place["table"] = len(self.tables)
        return self._add_table(name, is_child=True)

    def _add_field(self, table: Table, parent: Field, key: str) -> Field | None:
        if len(table["names"]) >= MOST_FIELDS and parent is not table["added"]:
            return None
        name = "_" * key.startswith(("_", "@", "$")) + snake(key)
        if parent is not table["root"] and parent is not table["added"]:
            name = f"{parent['name']}_{name}"
        place = parent["fields"][key] = Field(name=_claim_name(name, table["names"]))
        return place

    def flatten(self, rows: list[Any], added: Cells) -> Rows:
        """Return the new rows of each table, and extend the layout to hold them."""
        output: Rows = {}
        for row in rows:
            self._add_row(self.tables[0], row, {}, added, 0, output)
        return output

    def _add_row(
        self,
        table: Table,
        value: Any,
        row_cells: Cells,
        added: Cells,
        depth: int,
        output: Rows,
    ) -> None:
        row_cells["_row"] = table["rows"] = table["rows"] + 1
        output.setdefault(table["name"], []).append(row_cells)
        row = _Row(
            table, row_cells, value.get("id") if type(value) is dict else None, output
        )
        if added:
            self._put_fields(row, table["added"], added, DEEPEST)
        root = table["root"]
        if type(value) is dict:
            root.setdefault("fields", {})
            self._put_fields(row, root, value, depth + 1)
        else:
            self._put(row, _name_root(table), value, DEEPEST)
        for name, content in (("_empty", row.empty), ("_rest", row.rest)):
            if content:
                table["columns"][name] = "json"
                row_cells[name] = values.dumps(content)

    def _put_fields(self, row: _Row, parent: Field, data: Cells, depth: int) -> None:
        known = parent["fields"]
        for key, value in data.items():
            if place := known.get(key) or self._add_field(row.table, parent, key):
                self._put(row, place, value, depth)
            else:
                row.rest.setdefault(parent["name"], {})[key] = value

    def _put(self, row: _Row, place: Field, value: Any, depth: int) -> None:
        table, name, value_type = row.table, place["name"], type(value)
        kind = table["columns"].get(name)
        if value is None:
            row.empty[name] = None
            if "fields" not in place and "table" not in place:
                table["columns"][name] = kind
            return
        if value_type is dict or value_type is list:
            if kind is None and depth < DEEPEST:
                self._expand(table, place, value)
            if ("fields" if value_type is dict else "table") in place:
                self._put_nested(row, place, value, depth)
                return
        if kind is None or kind == cells.WHOLE:
            kind = table["columns"][name] = cells.infer_kind(kind, value)
        self._put_cell(row, place, kind, value)

    def _expand(self, table: Table, place: Field, value: Any) -> None:
        """Make a place hold an object as columns, or an array as a child table."""
        if type(value) is dict:
            place.setdefault("fields", {})
        elif "table" not in place and self._may_branch(table, place):
            self._add_child(table, place)["columns"]["_empty"] = "json"

    def _put_nested(self, row: _Row, place: Field, value: Any, depth: int) -> None:
        if not value:
            row.empty[place["name"]] = value
        elif type(value) is dict:
            self._put_fields(row, place, value, depth + 1)
        else:
            child = self.tables[place["table"]]
            added = {} if row.id is None else {"_parent_id": row.id}
            for position, item in enumerate(value):
                key_cells = {"_parent_row": row.cells["_row"], "_position": position}
                self._add_row(child, item, key_cells, added, depth, row.output)

    def _put_cell(self, row: _Row, place: Field, kind: str, value: Any) -> None:
        if not self._is_typed:
            is_exact = type(value) is not str or cells.is_encodable(value)
            stored = value if is_exact else None
        elif kind == "json":
            stored, is_exact = values.dumps(value), True
        else:
            stored, is_exact = cells.fit(kind, value)
        row.cells[place["name"]] = stored
        if not is_exact:
            if "misfits" not in place:
                name = _claim_name(f"{place['name']}__json", row.table["names"])
                place["misfits"], row.table["columns"][name] = name, "json"
            row.cells[place["misfits"]] = values.dumps(value)


def _name_root(table: Table) -> Field:
    """Return the place for rows that are not objects, and name its column.

    The name is taken only when such a row comes, so until then a field may take it.
    """
    root = table["root"]
    root["name"] = root["name"] or _claim_name("value", table["names"])
    return root
