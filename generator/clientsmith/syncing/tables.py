"""A stream's tables, and the hidden ones in which its rows wait until it is complete."""

from collections.abc import Sequence
from dataclasses import replace

from clientsmith.extract import values
from clientsmith.extract.databases import Database
from clientsmith.extract.databases.base import Columns
from clientsmith.extract.layout import Layout, Table
from clientsmith.streams import Stream

ENTRY_COLUMNS = {
    **dict.fromkeys(("part", "row_key", "links"), "string"),
    **dict.fromkeys(("number", "row_number", "read_number", "series"), "integer"),
    **dict.fromkeys(("hash", "is_gone", "may_repeat"), "integer"),
    "version": "number",
}
"""An entry tells what the merge needs of one staged row, or of a tombstone."""
_OWN_COLUMNS = {"_key": "string", "_hash": "integer", "_parent_key": "string"}


class Tables:
    """The tables of one stream in a database."""

    def __init__(
        self, database: Database, stream: Stream, all_streams: Sequence[str]
    ) -> None:
        """`all_streams` has the names that the tables of arrays must leave free."""
        self._database, self._stream, self._all_streams = database, stream, all_streams
        self._prefix = f"_clientsmith_{values.digest(stream.name)[:12]}_"
        self.entries = self.hidden("entries")

    def hidden(self, purpose: int | str) -> str:
        """Return the name of a hidden table. A number stands for a table's staged rows."""
        return f"{self._prefix}{purpose}"

    def layout(self, tables: list[Table]) -> Layout:
        """Return the layout that makes rows into these tables."""
        dialect = self._database.dialect
        dialect = replace(
            dialect, taken_columns=[*dialect.taken_columns, *_OWN_COLUMNS]
        )
        return Layout(tables, True, dialect, self._list_taken)

    def _list_taken(self) -> list[str]:
        return [*self._all_streams, *self._database.list_tables()]

    def columns_of(self, tables: list[Table], index: int) -> Columns:
        """Return a table's columns. One that has had only nulls has no type yet."""
        known = {name: kind for name, kind in tables[index]["columns"].items() if kind}
        if index:
            return known
        own = list(_OWN_COLUMNS.items())[: 3 if self._stream.parent else 2]
        return known | dict(own)

    def is_intact(self, tables: list[Table]) -> bool:
        """Return whether the database has all the tables and columns of a layout."""
        return all(
            self._database.list_columns(table["name"]).keys()
            >= self.columns_of(tables, index).keys()
            for index, table in enumerate(tables)
        )

    def apply(self, tables: list[Table], indexes: Sequence[int]) -> None:
        """Create or widen some of a layout's tables, and those for their staged rows."""
        database = self._database
        for index in indexes:
            name, columns = tables[index]["name"], self.columns_of(tables, index)
            for each, key in ((name, "_row"), (self.hidden(index), None)):
                if database.list_columns(each):
                    database.widen(each, columns)
                else:
                    database.create(each, columns, key)
            for column in columns.keys() & {"_key", "_parent_key", "_parent_row"}:
                database.index(name, column)

    def has_staging(self, tables: list[Table]) -> bool:
        """Return whether all the hidden tables of a stopped run are still there."""
        wanted = {self.entries, *map(self.hidden, range(len(tables)))}
        return wanted <= set(self._database.list_tables())

    def drop_staging(self) -> None:
        """Drop the hidden tables."""
        for name in self._database.list_tables():
            if name.startswith(self._prefix):
                self._database.drop(name)
