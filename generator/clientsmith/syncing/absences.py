"""Making sure that a row which a whole read has not brought is really gone."""

from clientsmith.streams import Stream
from clientsmith.syncing.store import Store
from clientsmith.syncing.tables import Tables


def schedule_second_read(stream: Stream, store: Store, tables: Tables) -> bool:
    """Make the parts that may have skipped a stored row read again. Return if any do.

    A deletion shifts counted pages, so that a live row is skipped. Two reads will hardly
    both skip it. An incremental stream has its own rule, since it deletes no absent rows.
    """
    counted = "is_whole = 1 AND is_by_position = 1"
    can_confirm = stream.key and stream.reread and not stream.incremental
    if not (can_confirm and store.count_parts(counted)):
        return False
    database, parts = store.database, store.parts
    part_of_row = "t._parent_key" if stream.parent else "''"
    main, entries = database.name(stream.name), database.name(tables.entries)

    def mark_parts() -> bool:
        with database.transaction():
            database.index(tables.entries, "row_key")
            database.drop(tables.hidden("doubtful"))
            database.create(tables.hidden("doubtful"), {"part": "string"})
            doubtful = database.name(tables.hidden("doubtful"))
            for has in database.partition(database.count(entries)):
                database.execute(
                    f"INSERT INTO {doubtful} SELECT DISTINCT {part_of_row} FROM {main} t"
                    f" WHERE {has('_key')} AND NOT EXISTS (SELECT 1 FROM {entries} e"
                    f" JOIN {parts} p ON p.part = e.part AND p.read_number = e.read_number"
                    f" WHERE p.stream = $1 AND {has('row_key')} AND e.row_key = t._key)",
                    stream.name,
                )
            return store.read_again(
                f"{counted} AND part IN (SELECT part FROM {doubtful})"
            )

    return database.run_large(mark_parts)
