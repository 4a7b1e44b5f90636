"""Deciding what a run must read of a stream, and making its tables ready."""

from collections.abc import Iterable, Mapping

from clientsmith.extract.databases import Database
from clientsmith.extract.reporting import sync_log
from clientsmith.streams import Stream
from clientsmith.syncing.merging import FORGET_READS
from clientsmith.syncing.parts import Part
from clientsmith.syncing.sources import Source
from clientsmith.syncing.store import State, Store
from clientsmith.syncing.tables import ENTRY_COLUMNS, Tables


def check_ownership(
    stream: Stream, children: Iterable[str], database: Database
) -> None:
    """Raise InputError if a run of the stream would touch what is not its own."""
    state = Store(database, stream.name).load()
    is_taken = stream.name.casefold() in map(str.casefold, database.list_tables())
    if is_taken and not (state and "_row" in database.list_columns(stream.name)):
        raise stream.error(
            "",
            f"{database.label} has a table {stream.name}, which is not from this stream."
            " Rename the stream, or drop the table",
        )
    for name in (stream.name, *children):
        state = Store(database, name).load()
        if state and state.api != stream.api and database.list_columns(name):
            raise stream.error(
                "",
                f"the table {name} in {database.label} is a stream of {state.api}. Rename"
                f" that of {stream.api}, or drop the table",
            )


def prepare(
    source: Source,
    store: Store,
    tables: Tables,
    children: Mapping[str, list[str]],
    run: int,
    is_full: bool,
) -> State:
    """Mark the parts that need reading, and return the state that the run begins with."""
    stream, database = source.stream, store.database
    # The workers of a killed run could otherwise undo what the merge makes due.
    for child in (Store(database, name) for name in children):
        if (earlier := child.load()) and earlier.run is not None:
            with child.changing() as state:
                state.run = None
    with store.changing(State(stream.api)) as state:
        reason = _find_reason_to_start_over(source, store, tables, state, children)
        if reason and state.tables:
            sync_log.info("%s: %s, so it is read in full.", stream.name, reason)
        if state.tables and not database.list_columns(stream.name):
            for table in state.tables:
                database.drop(table["name"])
            state.tables, state.rows = [], 0
        goes_on = stream.resume and state.starting_over == "on request"
        if reason or (is_full and not goes_on):
            store.update_parts(f"is_due = 1, watermark = NULL, {FORGET_READS}")
            tables.drop_staging()
            state.rewrites = True
            state.starting_over = "on request" if is_full else "by itself"
        if not tables.has_staging(state.tables):
            store.update_parts(f"is_due = 1, {FORGET_READS}", "read_number IS NOT NULL")
            tables.drop_staging()
            database.create(tables.entries, ENTRY_COLUMNS)
        if not stream.parent and not store.count_parts("part = ''"):
            store.delete_parts()
            store.save_parts([Part()])
        if not stream.parent or stream.parent.all:
            store.update_parts("is_due = 1")
        tables.layout(state.tables).declare(stream.name, source.row_shape)
        tables.apply(state.tables, range(len(state.tables)))
        state.api, state.subject = stream.api, source.subject
        state.children, state.run, state.readers = dict(children), run, {}
        state.rows = database.count(database.name(stream.name))
    return state


def _find_reason_to_start_over(
    source: Source,
    store: Store,
    tables: Tables,
    state: State,
    children: Mapping[str, list[str]],
) -> str | None:
    database = store.database
    if state.subject != source.subject:
        return "its settings or its server have changed"
    if any(state.children.get(name) != fields for name, fields in children.items()):
        return "a child stream takes new fields of it"
    if not tables.is_intact(state.tables):
        return "a table or a column of it is missing"
    if database.count(database.name(source.stream.name)) != state.rows:
        return "another program has added or deleted rows"
    if not source.stream.parent and not store.count_parts():
        return "its progress has been deleted"
    for name in () if state.starting_over else children:
        if database.count(
            f"{database.name(source.stream.name)} t WHERE NOT EXISTS (SELECT 1 FROM"
            f" {store.parts} p WHERE p.stream = $1 AND p.part = t._key)",
            name,
        ):
            return f"{name} does not know all of its rows as parents"
    return None
