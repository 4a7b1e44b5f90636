"""Changing a stream's tables over to its staged rows, in one transaction."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from clientsmith.extract.databases import quote
from clientsmith.extract.databases.base import Partition
from clientsmith.extract.layout import parent_indexes
from clientsmith.streams import Feed, Stream
from clientsmith.syncing import messages
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.store import State, Store
from clientsmith.syncing.tables import Tables

FORGET_READS = "read_number = NULL, is_whole = 0, reached = NULL, progress = NULL"
Query = Callable[[Partition], str]


class Changes(NamedTuple):
    """What a merge has done to the stream's main table."""

    added: int
    changed: int
    deleted: int
    rows: int
    warnings: list[str]


def merge(stream: Stream, store: Store, tables: Tables) -> Changes:
    """Merge the staged rows, move the watermarks, and make the children due.

    Raises:
        StreamError: The key is not unique. The staged rows are dropped.
    """
    outcome = store.database.run_large(lambda: _merge(stream, store, tables))
    # DuckDB 1 cannot drop a table in the transaction that has deleted from it. If a kill
    # leaves these behind, no part has the number of their rows any more.
    with store.database.transaction():
        tables.drop_staging()
    if isinstance(outcome, str):
        raise StreamError(outcome)
    return outcome


def _merge(stream: Stream, store: Store, tables: Tables) -> Changes | str:
    """Return the changes, or the problem that has ruled them out."""
    with store.changing() as state:
        state.run, state.readers = None, {}
        job = _Merge(stream, store, tables, state)
        if problem := job.drop_superseded_entries():
            store.update_parts(f"is_due = 1, {FORGET_READS}", "read_number IS NOT NULL")
        else:
            changes = job.replace_rows()
            for child in state.children:
                job.update_parts_of(Store(store.database, child))
            has_gaps = store.count_parts("read_number IS NOT NULL AND is_due = 1")
            state.rewrites, state.starting_over = state.rewrites and has_gaps > 0, ""
            store.update_parts(
                f"watermark = reached, {FORGET_READS}", "read_number IS NOT NULL"
            )
            state.rows = changes.rows
    return problem or changes


@dataclass
class _Merge:
    stream: Stream
    store: Store
    tables: Tables
    state: State
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._database = database = self.store.database
        self._run, self._count = database.execute, database.count
        self._entries = database.name(self.tables.entries)
        self._main = database.name(self.stream.name)
        self._keeps_unchanged_rows = bool(self.stream.key) and not self.state.rewrites
        self._parents = parent_indexes(self.state.tables)
        self._partitions = database.partition(self._count(self._entries))

    def drop_superseded_entries(self) -> str | None:
        """Leave one entry for each key. Return the problem if different rows share one."""
        entries = self._entries
        self._run(
            f"DELETE FROM {entries} WHERE NOT EXISTS (SELECT 1 FROM {self.store.parts} p"
            f" WHERE p.stream = $1 AND p.part = {entries}.part"
            f" AND p.read_number = {entries}.read_number)",
            self.stream.name,
        )
        self._database.index(self.tables.entries, "row_key")
        if not self.stream.key:
            return None
        repeated = self._collect(
            "repeated",
            lambda has: f"SELECT row_key, max(number) AS latest FROM {entries}"
            f" WHERE {has('row_key')} GROUP BY row_key HAVING count(*) > 1",
        )
        if not self._count(repeated):
            return None
        if not isinstance(self.stream.incremental, Feed) and (
            problem := self._judge_repeats(repeated)
        ):
            return problem
        for has in self._partitions:
            self._run(
                f"DELETE FROM {entries} WHERE number IN (SELECT e.number FROM {entries} e"
                f" JOIN {repeated} r ON r.row_key = e.row_key WHERE e.number < r.latest"
                f" AND {has('e.row_key')} AND {has('r.row_key')})"
            )
        return None

    def _judge_repeats(self, repeated: str) -> str | None:
        """Tell rows that have changed during a read from those that only share a key."""
        differing = self._collect(
            "differing",
            lambda has: "SELECT part, row_key, max(may_repeat) AS may_repeat,"
            " CASE WHEN min(version) < max(version) THEN 1 ELSE 0 END AS is_newer"
            f" FROM {self._entries} WHERE {has('row_key')}"
            f" AND row_key IN (SELECT row_key FROM {repeated} WHERE {has('row_key')})"
            " GROUP BY series, part, row_key HAVING min(hash) <> max(hash)",
        )
        query = f"SELECT min(row_key) FROM {differing} WHERE may_repeat = 0"
        if example := self._run(f"{query} AND is_newer = 0")[0][0]:
            return messages.explain_clash(self.stream, example, is_in_one_page=False)
        if example := self._run(query)[0][0]:
            self.warnings.append(messages.explain_versions(self.stream, example))
        shifted = f"is_by_position = 1 AND part IN (SELECT part FROM {differing})"
        if self.store.count_parts(shifted):
            self.store.update_parts(
                "reached = watermark, is_whole = 0, is_due = 1", shifted
            )
            self.warnings.append(messages.SHIFTED)
        return None

    def _collect(self, purpose: str, query: Query) -> str:
        """Put a query's rows into a hidden table, and return its name for statements."""
        name = self._database.name(self.tables.hidden(purpose))
        self._database.drop(self.tables.hidden(purpose))
        first, *others = map(query, self._partitions)
        self._run(f"CREATE TABLE {name} AS {first}")
        for each in others:
            self._run(f"INSERT INTO {name} {each}")
        return name

    def replace_rows(self) -> Changes:
        """Insert the rows that are new or have changed, and delete the old ones."""
        main, entries = self._main, self._entries
        if self.state.rewrites:
            self._delete_orphans()
        before = self._count(main)
        old = self._list_old_rows()
        deleted, changed, rewritten = (
            self._count(f"{old} WHERE fate = '{fate}'")
            for fate in ("deleted", "changed", "rewritten")
        )
        new = self._collect(
            "new",
            lambda has: f"SELECT row_number AS number FROM {entries} e WHERE is_gone = 0"
            f" AND {has('row_key')} AND NOT EXISTS (SELECT 1 FROM {main} t"
            f" WHERE {has('_key')} AND t._key = e.row_key AND t._hash = e.hash"
            f" AND {int(self._keeps_unchanged_rows)} = 1)",
        )
        inserted = self._count(new)
        for index, numbers in product(
            range(len(self.state.tables)), self._cut(new, inserted)
        ):
            names = self.tables.columns_of(self.state.tables, index)
            columns = ", ".join(map(quote, names))
            self._run(
                f"INSERT INTO {self._name(index, is_staged=False)} ({columns})"
                f" SELECT {columns} FROM {self._name(index, is_staged=True)}"
                f" WHERE {self._under(numbers, index, True)}"
            )
        for index in reversed(range(len(self.state.tables))):
            name = self._name(index, is_staged=False)
            self._run(f"DELETE FROM {name} WHERE {self._under(old, index, False)}")
        # Without a key, fewer copies of one row leave this below zero.
        added = inserted - changed - rewritten
        rows = before - deleted + added
        if before > 1 and not rows and self.store.count_parts():
            self.warnings.append(
                f"the server has no live rows, so all {before:,} were deleted"
            )
        return Changes(
            max(added, 0), changed, deleted - min(added, 0), rows, self.warnings
        )

    def _cut(self, numbers: str, count: int) -> list[str]:
        """Cut a table of row numbers into ranges, each as it would follow FROM.

        Unlike partitions by a key, ranges keep the rows in order and read each only once.
        """
        [(first, last)] = self._run(f"SELECT min(number), max(number) FROM {numbers}")
        if not count:
            return []
        size = (last - first) // len(self._database.partition(count)) + 1
        return [
            f"{numbers} WHERE number >= {start} AND number < {start + size}"
            for start in range(first, last + 1, size)
        ]

    def _list_old_rows(self) -> str:
        """Return a hidden table of the rows to delete, each with its fate."""
        main, entries, parts = self._main, self._entries, self.store.parts
        if self.stream.key:
            old = self._collect(
                "old",
                lambda has: "SELECT t._row AS number, CASE WHEN e.is_gone = 1 THEN 'deleted'"
                " WHEN e.hash = t._hash THEN 'rewritten' ELSE 'changed' END AS fate"
                f" FROM {entries} e JOIN {main} t ON t._key = e.row_key"
                f" WHERE {has('row_key')} AND {has('_key')} AND"
                f" (e.is_gone = 1 OR e.hash <> t._hash OR {int(self.state.rewrites)} = 1)",
            )
        else:
            old = self._collect(
                "old",
                lambda has: "SELECT _row AS number, CAST('rewritten' AS TEXT) AS fate"
                f" FROM {main} WHERE {has('_key')}"
                f" AND _key IN (SELECT row_key FROM {entries} WHERE {has('row_key')})",
            )
        is_child = self.stream.parent is not None
        if is_child or self.store.count_parts("is_whole = 1"):
            # A row stays unless its part was read whole, or is gone with its parent.
            stays = (
                f"EXISTS (SELECT 1 FROM {parts} p WHERE p.stream = $1 AND p.is_whole = 0"
                f"{' AND p.part = t._parent_key' * is_child})"
            )
            for has in self._partitions:
                self._run(
                    f"INSERT INTO {old} SELECT _row, 'deleted' FROM {main} t"
                    f" WHERE {has('_key')} AND NOT {stays} AND NOT EXISTS (SELECT 1 FROM"
                    f" {entries} e WHERE {has('row_key')} AND e.row_key = t._key)",
                    self.stream.name,
                )
        return old

    def _delete_orphans(self) -> None:
        """Delete the items of arrays whose rows another program has deleted."""
        for index, parent in sorted(self._parents.items()):
            name = self._name(index, is_staged=False)
            for has in self._partitions:
                self._run(
                    f"DELETE FROM {name} WHERE {has('_parent_row')} AND NOT EXISTS"
                    f" (SELECT 1 FROM {self._name(parent, is_staged=False)} AS _parent"
                    f" WHERE {has('_parent._row')} AND _parent._row = {name}._parent_row)"
                )

    def _name(self, index: int, is_staged: bool) -> str:
        own = self.state.tables[index]["name"]
        return self._database.name(self.tables.hidden(index) if is_staged else own)

    def _under(self, numbers: str, index: int, is_staged: bool) -> str:
        """Return the condition for a table's rows that belong to the listed main rows."""
        listed = f"IN (SELECT number FROM {numbers})"
        if index == 0:
            return f"_row {listed}"
        if (parent := self._parents[index]) == 0:
            return f"_parent_row {listed}"
        return (
            f"_parent_row IN (SELECT _row FROM {self._name(parent, is_staged)}"
            f" WHERE {self._under(numbers, parent, is_staged)})"
        )

    def update_parts_of(self, child: Store) -> None:
        """Give a child stream a part for each row, and make those of fetched rows due."""
        parts = child.parts
        for has in self._database.partition(self._count(self._main)):
            child.delete_parts(
                f"{has('part')} AND NOT EXISTS (SELECT 1 FROM {self._main} t"
                f" WHERE {has('_key')} AND t._key = {parts}.part)"
            )
        for has in self._partitions:
            fetched = f"{self._entries} e WHERE {has('row_key')}"
            # With other values its requests are others, so its watermark no longer holds.
            child.delete_parts(
                f"{has('part')} AND EXISTS (SELECT 1 FROM {fetched}"
                f" AND e.row_key = {parts}.part AND e.links <> {parts}.inputs)"
            )
            child.update_parts("is_due = 1", f"part IN (SELECT row_key FROM {fetched})")
            self._run(
                f"INSERT INTO {parts} (stream, part, inputs, is_due, is_whole, is_by_position)"
                f" SELECT CAST($1 AS TEXT), row_key, links, 1, 0, 0 FROM {fetched}"
                f" AND is_gone = 0 AND NOT EXISTS (SELECT 1 FROM {parts} p"
                f" WHERE p.stream = $1 AND {has('p.part')} AND p.part = e.row_key)",
                child.stream,
            )
