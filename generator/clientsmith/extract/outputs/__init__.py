"""The formats that an extract is written in."""

from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.extract.outputs.base import Output
from clientsmith.extract.outputs.database import Sqlite
from clientsmith.extract.outputs.parquet import Parquet
from clientsmith.extract.outputs.text import Csv, JsonLines

_BY_ENDING: dict[str, type[Output]] = {
    ".jsonl": JsonLines,
    ".ndjson": JsonLines,
    ".csv": Csv,
    ".sqlite": Sqlite,
    ".sqlite3": Sqlite,
    ".db": Sqlite,
    ".parquet": Parquet,
}


def format_of(path: Path) -> type[Output]:
    """Return the output class that a path's ending names, or raise InputError."""
    if path.suffix.lower() not in _BY_ENDING:
        endings = ", ".join(_BY_ENDING)
        raise InputError(f"{path}: the ending picks the format. Use one of {endings}.")
    return _BY_ENDING[path.suffix.lower()]
