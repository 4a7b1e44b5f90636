"""The three kinds of destination, read with their own drivers."""

import importlib
import sqlite3
from contextlib import closing


class Place:
    """A destination, by the address that `--to` takes."""

    def __init__(self, address):
        self.address = str(address)
        is_url = "://" in self.address
        self.kind = "postgres" if is_url else self.address.rpartition(".")[2]

    def connect(self):
        if self.kind == "sqlite":
            return sqlite3.connect(self.address, isolation_level=None)
        if self.kind == "duckdb":
            return importlib.import_module("duckdb").connect(self.address)
        return importlib.import_module("psycopg").connect(self.address, autocommit=True)

    def run(self, statement):
        """Return a statement's rows, sorted."""
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement)
            return sorted(cursor.fetchall(), key=repr) if cursor.description else []

    def column(self, statement):
        return sorted(value for (value,) in self.run(statement))

    def types(self, table):
        """Return the SQL type of each of a table's columns, in lower case."""
        query = (
            f"SELECT name, lower(type) FROM pragma_table_info('{table}')"
            if self.kind == "sqlite"
            else "SELECT column_name, lower(data_type) FROM information_schema.columns"
            f" WHERE table_name = '{table}'"
        )
        return dict(self.run(query))

    def tables(self):
        return self.column(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
            if self.kind == "sqlite"
            else "SELECT table_name FROM information_schema.tables"
            " WHERE table_schema IN ('main', 'public')"
        )
