"""Making sure that a row which a whole read has not brought is really gone."""

from clientsmith.streams import Stream
from clientsmith.syncing.store import Store
from clientsmith.syncing.tables import Tables


def doubt_absences(stream: Stream, store: Store, tables: Tables) -> bool:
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
    with_absent_rows = (
        f"SELECT {part_of_row} FROM {database.name(stream.name)} t WHERE NOT EXISTS"
        f" (SELECT 1 FROM {database.name(tables.entries)} e JOIN {parts} p ON p.stream = $1"
        " AND p.part = e.part AND p.read_number = e.read_number WHERE e.row_key = t._key)"
    )

    def mark_parts() -> bool:
        with database.transaction():
            database.index(tables.entries, "row_key")
            return store.read_again(f"{counted} AND part IN ({with_absent_rows})")

    return database.run_large(mark_parts)
