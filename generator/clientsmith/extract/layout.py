"""Nested rows as flat tables. The layout is JSON data, so that a resumed run has it."""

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
_LONGEST_NAME = 150  # in bytes: a table's name becomes a file's
_OWN = ("_row", "_parent_row", "_position", "_empty", "_rest")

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
    name: str
    columns: dict[str, str | None]
    """The kind of each; None until a value tells."""
    names: list[str]
    """Those that are taken, case-folded."""
    root: Field
    added: Field
    """What did not come from the row itself."""
    rows: int


@dataclass(slots=True)
class _Row:
    table: Table
    cells: Cells
    id: Any
    output: Rows
    empty: dict[str, Any] = field(default_factory=dict)
    rest: dict[str, dict[str, Any]] = field(default_factory=dict)


def _distinct(name: str, taken: list[str]) -> str:
    stem = name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.append(name.casefold())
    return name


def errors_table(name: str) -> str:
    return f"{name}_errors"


class Layout:
    def __init__(self, tables: list[Table], is_typed: bool) -> None:
        self.tables, self._is_typed = tables, is_typed

    def declare(self, name: str, shape: Shape) -> None:
        """Breadth first, so that shallow fields get the plain names and the room."""
        table = self._new_table(name, is_child=False)
        shapes = {name: shape}
        waiting = deque([(table, table["root"], shape, frozenset[type](), 0)])
        while waiting:
            table, place, shape, above, depth = waiting.popleft()
            inner = shape.item if shape.kinds == {"array"} else shape
            is_root = place is table["root"]
            opens = depth < DEEPEST and above.isdisjoint(inner.models)
            has_room = len(table["names"]) + len(shape.fields) <= MOST_FIELDS
            if shape.kinds == {"object"} and (is_root or (opens and has_room)):
                place["fields"] = {}
                above |= set(shape.models)
                for key, own in shape.fields.items():
                    if found := self._new_field(table, place, key):
                        waiting.append((table, found, own, above, depth + 1))
            elif inner is not shape and opens and self._may_branch(table, place):
                child = self._new_child(table, place)
                self._declare_parent_id(child, shapes[table["name"]].fields.get("id"))
                shapes[child["name"]] = inner
                waiting.append((child, child["root"], inner, above, depth))
            elif not is_root:
                table["columns"][place["name"]] = cells.declared_kind(shape)
            elif not shape.kinds & {"map", "object"} and cells.declared_kind(shape):
                table["columns"][_named_root(table)["name"]] = cells.declared_kind(
                    shape
                )
        for table in self.tables:
            table["columns"]["_empty"] = "json"

    def _declare_parent_id(self, child: Table, shape: Shape | None) -> None:
        if shape and (place := self._new_field(child, child["added"], "_parent_id")):
            child["columns"][place["name"]] = cells.declared_kind(shape)

    def _new_table(self, name: str, is_child: bool) -> Table:
        own = _OWN[:3] if is_child else _OWN[:1]
        table = Table(
            name=name,
            columns=dict.fromkeys(own, "integer"),
            names=list(_OWN),
            root={"name": ""},
            added={"name": "", "fields": {}},
            rows=0,
        )
        self.tables.append(table)
        return table

    def _may_branch(self, table: Table, place: Field) -> bool:
        return place is not table["root"] and len(self.tables) < MOST_TABLES

    def _new_child(self, table: Table, place: Field) -> Table:
        taken = [each["name"] for each in self.tables]
        taken.append(errors_table(taken[0]))
        name = _distinct(
            f"{table['name']}_{place['name']}", [each.casefold() for each in taken]
        )
        place["table"] = len(self.tables)
        return self._new_table(name, is_child=True)

    def _new_field(self, table: Table, parent: Field, key: str) -> Field | None:
        if len(table["names"]) >= MOST_FIELDS and parent is not table["added"]:
            return None
        name = "_" * key.startswith(("_", "@", "$")) + snake(key)
        if parent is not table["root"] and parent is not table["added"]:
            name = f"{parent['name']}_{name}"
        place = parent["fields"][key] = Field(name=_distinct(name, table["names"]))
        return place

    def flatten(self, rows: list[Any], added: Cells) -> Rows:
        """The new rows of each table. The layout grows to hold them."""
        output: Rows = {}
        for row in rows:
            self._add_row(self.tables[0], row, {}, added, 0, output)
        return output

    def _add_row(
        self,
        table: Table,
        value: Any,
        own: Cells,
        added: Cells,
        depth: int,
        output: Rows,
    ) -> None:
        own["_row"] = table["rows"] = table["rows"] + 1
        output.setdefault(table["name"], []).append(own)
        row = _Row(table, own, value.get("id") if type(value) is dict else None, output)
        if added:
            self._put_fields(row, table["added"], added, DEEPEST)
        root = table["root"]
        if type(value) is dict:
            root.setdefault("fields", {})
            self._put_fields(row, root, value, depth + 1)
        else:
            self._put(row, _named_root(table), value, DEEPEST)
        for name, content in (("_empty", row.empty), ("_rest", row.rest)):
            if content:
                table["columns"][name] = "json"
                own[name] = values.dumps(content)

    def _put_fields(self, row: _Row, parent: Field, data: Cells, depth: int) -> None:
        known = parent["fields"]
        for key, value in data.items():
            if place := known.get(key) or self._new_field(row.table, parent, key):
                self._put(row, place, value, depth)
            else:
                row.rest.setdefault(parent["name"], {})[key] = value

    def _put(self, row: _Row, place: Field, value: Any, depth: int) -> None:
        table, name, found = row.table, place["name"], type(value)
        kind = table["columns"].get(name)
        if value is None:
            row.empty[name] = None
            if "fields" not in place and "table" not in place:
                table["columns"][name] = kind
            return
        if found is dict or found is list:
            if kind is None and depth < DEEPEST:
                self._open(table, place, value)
            if ("fields" if found is dict else "table") in place:
                self._put_nested(row, place, value, depth)
                return
        if kind is None or kind == cells.WHOLE:
            kind = table["columns"][name] = cells.settled_kind(kind, value)
        self._put_cell(row, place, kind, value)

    def _open(self, table: Table, place: Field, value: Any) -> None:
        if type(value) is dict:
            place.setdefault("fields", {})
        elif "table" not in place and self._may_branch(table, place):
            self._new_child(table, place)["columns"]["_empty"] = "json"

    def _put_nested(self, row: _Row, place: Field, value: Any, depth: int) -> None:
        if not value:
            row.empty[place["name"]] = value
        elif type(value) is dict:
            self._put_fields(row, place, value, depth + 1)
        else:
            child = self.tables[place["table"]]
            added = {} if row.id is None else {"_parent_id": row.id}
            for position, item in enumerate(value):
                own = {"_parent_row": row.cells["_row"], "_position": position}
                self._add_row(child, item, own, added, depth, row.output)

    def _put_cell(self, row: _Row, place: Field, kind: str, value: Any) -> None:
        if not self._is_typed:
            is_whole = type(value) is not str or cells.is_encodable(value)
            held = value if is_whole else None
        elif kind == "json":
            held, is_whole = values.dumps(value), True
        else:
            held, is_whole = cells.fitted(kind, value)
        row.cells[place["name"]] = held
        if not is_whole:
            if "misfits" not in place:
                name = _distinct(f"{place['name']}__json", row.table["names"])
                place["misfits"], row.table["columns"][name] = name, "json"
            row.cells[place["misfits"]] = values.dumps(value)


def _named_root(table: Table) -> Field:
    """For rows that are not objects. Until one comes, a field may have the name."""
    root = table["root"]
    root["name"] = root["name"] or _distinct("value", table["names"])
    return root
