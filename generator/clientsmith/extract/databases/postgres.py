"""PostgreSQL, written with COPY."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from clientsmith.diagnostics import InputError
from clientsmith.extract.cells import Dialect
from clientsmith.extract.databases.base import Database, Row, import_driver, quote
from clientsmith.extract.values import digest
from clientsmith.locking import LockedError
from clientsmith_runtime.base.masking import scrub

# The tables that a merge joins are new, so the planner has no statistics for them, and a
# nested loop that it chose by mistake would take hours.
_SETTINGS = (
    "SET enable_nestloop = off; SET jit = off; SET TIME ZONE 'UTC';"
    " SET default_transaction_isolation = 'read committed'"
)
_AFTER_THE_LOGIN = re.compile(r"\w+://(?:[^@/?#]*@)?(.*)", re.DOTALL)


class Postgres(Database):
    """A schema of a PostgreSQL database."""

    # A name has at most 63 bytes, of which some are kept for a number. A row has about
    # 8,000, and a text takes up to 24 of them however it is stored.
    dialect = Dialect(
        has_real_types=True,
        decimal_digits=(100_000, 16_000),
        longest_name=58,
        most_fields=320,
        taken_columns=("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"),
        holds_null_characters=False,
    )
    row_lock = "FOR UPDATE"
    types: ClassVar[Mapping[str | None, str]] = {**Database.types, "decimal": "NUMERIC"}

    def __init__(self, url: str, schema: str | None) -> None:
        self._psycopg = import_driver("psycopg", "postgres")
        self._driver_error = self._psycopg.Error
        self.url, self.schema = url, schema
        """The schema, which is known once a connection has been made."""
        try:
            # With a bare @ or / in it, a part of the password would pass for the host.
            if "@" in _AFTER_THE_LOGIN.sub(r"\1", url):
                raise ValueError
            parts = self._psycopg.conninfo.conninfo_to_dict(url)
        except (ValueError, self._psycopg.Error):
            raise InputError(
                "The PostgreSQL URL cannot be read. Write it as"
                " postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for any other"
                " @, and the like for / ? # % and spaces. The variable PGPASSWORD can"
                " hold the password instead."
            ) from None
        self._secrets = [value for key, value in parts.items() if "password" in key]
        place = ":".join(filter(None, map(parts.get, ("host", "port"))))
        self.label = f"postgresql://{place}/{parts.get('dbname', '')}"
        if schema:
            self._prefix = f"{quote(schema)}."

    def _connect(self) -> Any:
        connection = self._psycopg.connect(
            self.url,
            autocommit=True,
            client_encoding="UTF8",
            fallback_application_name="clientsmith",
            cursor_factory=self._psycopg.RawCursor,
            prepare_threshold=None,
        )
        connection.execute(_SETTINGS)
        return connection

    def _explain(self, error: Exception) -> str:
        return scrub(str(error).strip(), self._secrets)

    @contextmanager
    def lock(self, names: Sequence[str]) -> Iterator[None]:
        # The server frees a session's locks when its connection ends, as after a kill.
        try:
            self._choose_schema()
            for name in names:
                query = "SELECT pg_try_advisory_lock($1)"
                if not self.execute(query, self._lock_number(name))[0][0]:
                    raise LockedError(f"Another run is writing {name} in {self.label}.")
            yield
        finally:
            self.close()

    def _choose_schema(self) -> None:
        self.schema = self.schema or self.execute("SELECT current_schema()")[0][0]
        if not self.schema:
            raise InputError(f"{self.label} has no default schema. Name one to create.")
        self._prefix = f"{quote(self.schema)}."
        with self.changing_shared_tables():
            # IF NOT EXISTS would need the right to create schemas, even if it is there.
            if not self.count("pg_namespace WHERE nspname = $1", self.schema):
                self.execute(f"CREATE SCHEMA {quote(self.schema)}")

    @contextmanager
    def changing_shared_tables(self) -> Iterator[None]:
        with self.transaction():
            self.execute("SELECT pg_advisory_xact_lock($1)", self._lock_number(""))
            yield

    def _lock_number(self, name: str) -> int:
        return int(digest(["clientsmith", self.schema, name.casefold()])[:15], 16)

    def _execute(self, statement: str, arguments: Row) -> list[Any]:
        cursor = self._link.execute(statement, arguments or None)
        return list(cursor) if cursor.description else []

    def _insert(self, table: str, columns: list[str], rows: Sequence[Row]) -> None:
        statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN"
        with self._link.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    def list_tables(self) -> list[str]:
        query = (
            "SELECT relname FROM pg_class WHERE relnamespace ="
            " (SELECT oid FROM pg_namespace WHERE nspname = $1)"
        )
        return [name for (name,) in self.execute(query, self.schema)]

    def list_columns(self, table: str) -> dict[str, str]:
        query = (
            "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute"
            " WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"
        )
        return dict(self.execute(query, self.name(table)))
