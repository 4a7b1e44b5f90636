"""Flattening nested rows into tables.

The layout is JSON data, so that it can be stored for a resumed run.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from clientsmith.extract import cells, values
from clientsmith.extract.cells import PLAIN, Dialect
from clientsmith.extract.shapes import Shape
from clientsmith.names import snake

# Beyond these, values stay JSON.
MOST_TABLES = 200
DEEPEST = 6
_MISFITS = "__json"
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


def _claim_name(name: str, taken: list[str], dialect: Dialect = PLAIN) -> str:
    """Return `name`, shortened and numbered as needed, and add it to `taken`."""
    stem = name = name.encode()[: dialect.longest_name].decode(errors="ignore")
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.append(name.casefold())
    return name


def _claim_misfits(column: str, taken: list[str], dialect: Dialect = PLAIN) -> str:
    """Return a name for a column's misfits, which keeps its ending however long it is."""
    stem = column.encode()[: dialect.longest_name - len(_MISFITS)]
    return _claim_name(stem.decode(errors="ignore") + _MISFITS, taken, dialect)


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
        found[name] = place.get("misfits") or _claim_misfits(name, taken)
    return found


def parent_indexes(tables: list[Table]) -> dict[int, int]:
    """Return the index of each child table's parent, by the child's own index."""
    found = {}
    for index, table in enumerate(tables):
        places = [table["root"]]
        for place in places:
            places += place.get("fields", {}).values()
            if "table" in place:
                found[place["table"]] = index
    return found


@dataclass
class Layout:
    """The tables for one kind of row, which grow as rows bring new fields."""

    tables: list[Table]
    is_typed: bool
    dialect: Dialect = PLAIN
    list_taken: Callable[[], Iterable[str]] = tuple
    """Returns the names of other tables, which a new child table must not have."""

    def declare(self, name: str, shape: Shape, has_formats: bool = False) -> None:
        """Add the tables and columns that the rows' declared type calls for.

        It goes breadth first, so that shallow fields are the first to get names and
        columns. A place that is laid out already keeps its form. With `has_formats`, the
        tables also record the formats of their text.
        """
        table = self.tables[0] if self.tables else self._add_table(name, is_child=False)
        shapes = {table["name"]: shape}
        waiting = deque([(table, table["root"], shape, frozenset[type](), 0)])
        while waiting:
            table, place, shape, ancestors, depth = waiting.popleft()
            inner = shape.item if shape.kinds == {"array"} else shape
            is_root = place is table["root"]
            if not is_root and table["columns"].get(place["name"]):
                continue
            may_expand = depth < DEEPEST and ancestors.isdisjoint(inner.models)
            has_room = (
                len(table["names"]) + len(shape.fields) <= self.dialect.most_fields
            )
            is_expanded = is_root or "fields" in place or (may_expand and has_room)
            has_table = "table" in place or (
                may_expand and self._may_branch(table, place)
            )
            if shape.kinds == {"object"} and is_expanded:
                known = place.setdefault("fields", {})
                ancestors |= set(shape.models)
                for key, field_shape in shape.fields.items():
                    if member := known.get(key) or self._add_field(table, place, key):
                        waiting.append(
                            (table, member, field_shape, ancestors, depth + 1)
                        )
            elif inner is not shape and has_table:
                child = self._child_of(table, place)
                if id_shape := shapes[table["name"]].fields.get("id"):
                    self._declare_parent_id(child, id_shape, has_formats)
                shapes[child["name"]] = inner
                waiting.append((child, child["root"], inner, ancestors, depth))
            elif not is_root:
                self._declare_column(table, place["name"], shape, has_formats)
            elif not shape.kinds & {"map", "object"} and cells.declared_kind(shape):
                column = _name_root(table)["name"]
                self._declare_column(table, column, shape, has_formats)
        for table in self.tables:
            table["columns"]["_empty"] = "json"

    def _declare_column(
        self, table: Table, name: str, shape: Shape, has_formats: bool
    ) -> None:
        kind = table["columns"].get(name) or cells.declared_kind(shape, self.dialect)
        table["columns"][name] = kind
        if has_formats and kind == "string":
            [only, *others] = shape.formats
            table.setdefault("formats", {})[name] = "text" if others else only

    def _declare_parent_id(self, child: Table, shape: Shape, has_formats: bool) -> None:
        added = child["added"]
        place = added["fields"].get("_parent_id")
        if place := place or self._add_field(child, added, "_parent_id"):
            self._declare_column(child, place["name"], shape, has_formats)

    def _add_table(self, name: str, is_child: bool) -> Table:
        key_columns = _RESERVED_COLUMNS[:3] if is_child else _RESERVED_COLUMNS[:1]
        table = Table(
            name=name,
            columns=dict.fromkeys(key_columns, "integer"),
            names=[*_RESERVED_COLUMNS, *self.dialect.taken_columns],
            root={"name": ""},
            added={"name": "", "fields": {}},
            rows=0,
        )
        self.tables.append(table)
        return table

    def _may_branch(self, table: Table, place: Field) -> bool:
        return place is not table["root"] and len(self.tables) < MOST_TABLES

    def _child_of(self, table: Table, place: Field) -> Table:
        """Return the table for the array at a place, and add it if there is none."""
        if "table" not in place:
            taken = [each["name"] for each in self.tables]
            taken += [errors_table(taken[0]), *self.list_taken()]
            folded = [each.casefold() for each in taken]
            name = _claim_name(f"{table['name']}_{place['name']}", folded, self.dialect)
            place["table"] = len(self.tables)
            self._add_table(name, is_child=True)
        return self.tables[place["table"]]

    def _add_field(self, table: Table, parent: Field, key: str) -> Field | None:
        if (
            len(table["names"]) >= self.dialect.most_fields
            and parent is not table["added"]
        ):
            return None
        name = "_" * key.startswith(("_", "@", "$")) + snake(key)
        if parent is not table["root"] and parent is not table["added"]:
            name = f"{parent['name']}_{name}"
        name = _claim_name(name, table["names"], self.dialect)
        place = parent["fields"][key] = Field(name=name)
        return place

    def flatten(self, rows: list[Any], added: Cells) -> Rows:
        """Return the new rows of each table, and extend the layout to hold them."""
        if rows and self._are_flat(self.tables[0], rows, added):
            return {self.tables[0]["name"]: _add_flat_rows(self.tables[0], rows, added)}
        output: Rows = {}
        for row in rows:
            self._add_row(self.tables[0], row, {}, added, 0, output)
        return output

    def _are_flat(self, table: Table, rows: list[Any], added: Cells) -> bool:
        """Return whether each value is null or goes unchanged into a column that exists."""
        return (
            "fields" in table["root"]
            and set(map(type, rows)) == {dict}
            and None not in added.values()
            and self._have_columns(table, table["added"], [added])
            and self._have_columns(table, table["root"], rows)
        )

    def _have_columns(self, table: Table, parent: Field, rows: list[Cells]) -> bool:
        names, kinds = _column_names(parent), table["columns"]
        keys = set[str]().union(*rows)
        return all(names.get(key) in kinds for key in keys) and all(
            cells.are_plain(
                kinds[names[key]],
                [value for row in rows if (value := row.get(key)) is not None],
                self.dialect,
            )
            for key in keys
        )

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
        known, kinds = parent["fields"], row.table["columns"]
        for key, value in data.items():
            place = known.get(key) or self._add_field(row.table, parent, key)
            if not place:
                row.rest.setdefault(parent["name"], {})[key] = value
            elif cells.is_plain(kinds.get(place["name"]), value):
                row.cells[place["name"]] = value
            else:
                self._put(row, place, value, depth)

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
        if kind in cells.OPEN_KINDS:
            kind = table["columns"][name] = cells.infer_kind(kind, value)
        self._put_cell(row, place, kind, value)

    def _expand(self, table: Table, place: Field, value: Any) -> None:
        """Make a place hold an object as columns, or an array as a child table."""
        if type(value) is dict:
            place.setdefault("fields", {})
        elif "table" not in place and self._may_branch(table, place):
            self._child_of(table, place)["columns"]["_empty"] = "json"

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
        if not self.is_typed:
            is_exact = type(value) is not str or cells.is_encodable(value)
            stored = value if is_exact else None
        elif kind == "json":
            stored, is_exact = values.dumps(value), True
        else:
            stored, is_exact = cells.fit(kind, value, self.dialect)
        row.cells[place["name"]] = stored
        if not is_exact:
            if "misfits" not in place:
                name = _claim_misfits(place["name"], row.table["names"], self.dialect)
                place["misfits"], row.table["columns"][name] = name, "json"
            row.cells[place["misfits"]] = values.dumps(value)


def _column_names(parent: Field) -> dict[str, str]:
    return {key: place["name"] for key, place in parent["fields"].items()}


def _add_flat_rows(table: Table, rows: list[Cells], added: Cells) -> list[Cells]:
    """Do as `Layout._add_row` does, several times as fast, for rows that are flat."""
    names, added_names = _column_names(table["root"]), _column_names(table["added"])
    shared = {added_names[key]: value for key, value in added.items()}
    empty_texts: dict[tuple[str, ...], str] = {}
    output = []
    for number, row in enumerate(rows, table["rows"] + 1):
        row_cells = {"_row": number, **shared}
        empty: tuple[str, ...] = ()
        for key, value in row.items():
            if value is None:
                empty += (names[key],)
            else:
                row_cells[names[key]] = value
        if empty:
            if empty not in empty_texts:
                empty_texts[empty] = values.dumps(dict.fromkeys(empty))
                table["columns"]["_empty"] = "json"
            row_cells["_empty"] = empty_texts[empty]
        output.append(row_cells)
    table["rows"] += len(rows)
    return output


def _name_root(table: Table) -> Field:
    """Return the place for rows that are not objects, and name its column.

    The name is taken only when such a row comes, so until then a field may take it.
    """
    root = table["root"]
    root["name"] = root["name"] or _claim_name("value", table["names"])
    return root
