"""The databases that tables are written to, behind one interface."""

import os
from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.extract.databases.base import Database, DatabaseError, quote
from clientsmith.extract.databases.duckdb import DuckDb
from clientsmith.extract.databases.postgres import Postgres
from clientsmith.extract.databases.sqlite import Sqlite
from clientsmith.extract.job import AnyPath

__all__ = ["Database", "DatabaseError", "Postgres", "Sqlite", "database_at", "quote"]


def database_at(address: AnyPath, schema: str | None = None) -> Database:
    """Return the database that a file's name or a URL stands for, without connecting."""
    text = os.fspath(address)
    if schema is not None and not (
        schema.isprintable() and 0 < len(schema.encode()) < 64
    ):
        raise InputError("A schema's name must be 1 to 63 bytes of printable text.")
    if text.startswith(("postgresql://", "postgres://")):
        return Postgres(text, schema)
    ending = "" if "://" in text or "password=" in text else Path(text).suffix.lower()
    if ending in (".duckdb", ".ddb"):
        return DuckDb(Path(text).expanduser(), schema)
    if ending in (".sqlite", ".sqlite3", ".db"):
        if schema:
            raise InputError("SQLite has no schemas. Use a file for each.")
        return Sqlite(Path(text).expanduser())
    # The address is not repeated, because it may hold a password.
    raise InputError(
        "The destination must be a file that ends in .sqlite or .duckdb, or a URL that"
        " starts with postgresql://. Other warehouses are reached through"
        " clientsmith.dlt."
    )
